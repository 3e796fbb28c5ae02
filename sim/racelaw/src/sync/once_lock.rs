//! `OnceLock`.

use std::fmt;

use super::latch::Latch;
use super::shelf::{REAL, Shelf};

/// As [`std::sync::OnceLock`]. It starts empty in each schedule, whatever was put in it outside.
///
/// The value that each schedule gives a static stays in memory until the process ends.
pub struct OnceLock<T> {
    pub(super) latch: Latch,
    values: Shelf<T>,
}

impl<T> OnceLock<T> {
    /// An empty cell.
    #[track_caller]
    pub const fn new() -> Self {
        Self {
            latch: Latch::new(),
            values: Shelf::new(),
        }
    }

    /// The value, with no step.
    pub(crate) fn peek(&self) -> Option<&T> {
        self.values.get(self.latch.peek().unwrap_or(REAL))
    }

    /// The value, if it has been set.
    #[track_caller]
    pub fn get(&self) -> Option<&T> {
        self.values.get(self.latch.read().unwrap_or(REAL))
    }

    /// The value, if it has been set.
    pub fn get_mut(&mut self) -> Option<&mut T> {
        let number = self.latch.peek().unwrap_or(REAL);
        self.values.place_mut(number)?.get_mut()
    }

    /// Waits for the value to be set.
    #[track_caller]
    pub fn wait(&self) -> &T {
        let number = if Latch::is_outside() {
            REAL
        } else {
            self.latch.wait(false)
        };
        self.values.place(number).wait()
    }

    /// Sets the value, or gives it back if there is one.
    #[track_caller]
    pub fn set(&self, value: T) -> Result<(), T> {
        let mut value = Some(value);
        self.get_or_init(|| value.take().expect("an initialiser runs once"));
        value.map_or(Ok(()), Err)
    }

    /// The value, which `init` makes unless another call has or is doing so.
    #[track_caller]
    pub fn get_or_init<F: FnOnce() -> T>(&self, init: F) -> &T {
        self.get_or_recover(|_| init())
    }

    /// The same, telling `init` whether an earlier one panicked in this schedule.
    #[track_caller]
    pub(super) fn get_or_recover(&self, init: impl FnOnce(bool) -> T) -> &T {
        if Latch::is_outside() {
            return self.values.place(REAL).get_or_init(|| init(false));
        }
        let number = self
            .latch
            .get_or_set(|poisoned| self.values.put(init(poisoned)));
        self.values.get(number).expect("a number names a value")
    }

    /// Gives up the cell for its value.
    pub fn into_inner(mut self) -> Option<T> {
        self.take()
    }

    /// Takes the value and leaves the cell empty.
    pub fn take(&mut self) -> Option<T> {
        let number = self.latch.peek().unwrap_or(REAL);
        self.latch.identity.renew();
        self.values.place_mut(number)?.take()
    }
}

impl<T> Default for OnceLock<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl<T> From<T> for OnceLock<T> {
    #[track_caller]
    fn from(value: T) -> Self {
        let cell = Self::new();
        cell.get_or_init(|| value);
        cell
    }
}

impl<T: Clone> Clone for OnceLock<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        match self.get() {
            Some(value) => value.clone().into(),
            None => Self::new(),
        }
    }
}

impl<T: PartialEq> PartialEq for OnceLock<T> {
    #[track_caller]
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl<T: Eq> Eq for OnceLock<T> {}

impl<T: fmt::Debug> OnceLock<T> {
    pub(crate) fn show(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.peek() {
            Some(value) => f.debug_tuple(name).field(value).finish(),
            None => write!(f, "{name}(<uninit>)"),
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for OnceLock<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.show("OnceLock", f)
    }
}
