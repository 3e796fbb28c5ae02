//! `OnceCell`. It is built on `OnceLock`, so a static one starts fresh in each schedule.

use std::convert::Infallible;
use std::fmt;

use super::{Semaphore, SemaphorePermit, SetError};
use crate::sync::OnceLock;

/// As [`tokio::sync::OnceCell`].
pub struct OnceCell<T> {
    value: OnceLock<T>,
    /// Whoever has its one permit may set the value.
    turn: OnceLock<Semaphore>,
}

/// Frees all the waiters at once. A turn that was passed on would stop at one that is not being polled.
fn end_turns(turn: SemaphorePermit<'_>) {
    turn.semaphore().close();
    turn.forget();
}

impl<T> OnceCell<T> {
    /// An empty cell.
    #[track_caller]
    pub const fn new() -> Self {
        Self {
            value: OnceLock::new(),
            turn: OnceLock::new(),
        }
    }

    /// The same as [`new`](Self::new).
    #[track_caller]
    pub const fn const_new() -> Self {
        Self::new()
    }

    /// A cell that holds `value`, if there is one.
    #[track_caller]
    pub fn new_with(value: Option<T>) -> Self {
        value.map_or_else(Self::new, Self::from)
    }

    fn turn(&self) -> &Semaphore {
        self.turn.get_or_init(|| Semaphore::new(1))
    }

    /// Whether it has a value.
    #[track_caller]
    pub fn initialized(&self) -> bool {
        self.get().is_some()
    }

    /// The value, if it has one.
    #[track_caller]
    pub fn get(&self) -> Option<&T> {
        self.value.get()
    }

    /// The value, if it has one.
    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.value.get_mut()
    }

    /// Sets the value, unless there is one or a task is making it.
    #[track_caller]
    pub fn set(&self, value: T) -> Result<(), SetError<T>> {
        match self.turn().try_acquire() {
            Err(_) if !self.initialized() => Err(SetError::InitializingError(value)),
            turn => {
                let set = self.value.set(value);
                turn.into_iter().for_each(end_turns);
                set.map_err(SetError::AlreadyInitializedError)
            }
        }
    }

    /// The value, which `init` makes unless another call has or is doing so.
    pub async fn get_or_init<F, Fut>(&self, init: F) -> &T
    where
        F: FnOnce() -> Fut,
        Fut: Future<Output = T>,
    {
        let init = || async { Ok::<_, Infallible>(init().await) };
        let Ok(value) = self.get_or_try_init(init).await;
        value
    }

    /// The same. If `init` fails or is dropped, the next caller has its turn.
    pub async fn get_or_try_init<E, F, Fut>(&self, init: F) -> Result<&T, E>
    where
        F: FnOnce() -> Fut,
        Fut: Future<Output = Result<T, E>>,
    {
        if let Some(value) = self.get() {
            return Ok(value);
        }
        let turn = self.turn().acquire().await;
        if let Some(value) = self.get() {
            return Ok(value);
        }
        let value = init().await?;
        let value = self.value.get_or_init(|| value);
        turn.into_iter().for_each(end_turns);
        Ok(value)
    }

    /// Gives up the cell for its value.
    pub fn into_inner(self) -> Option<T> {
        self.value.into_inner()
    }

    /// Takes the value and leaves the cell empty.
    pub fn take(&mut self) -> Option<T> {
        self.turn.take();
        self.value.take()
    }
}

impl<T> Default for OnceCell<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl<T> From<T> for OnceCell<T> {
    #[track_caller]
    fn from(value: T) -> Self {
        Self {
            value: value.into(),
            turn: OnceLock::new(),
        }
    }
}

impl<T: Clone> Clone for OnceCell<T> {
    fn clone(&self) -> Self {
        Self::new_with(self.get().cloned())
    }
}

impl<T: PartialEq> PartialEq for OnceCell<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: Eq> Eq for OnceCell<T> {}

impl<T: fmt::Debug> fmt::Debug for OnceCell<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.show("OnceCell", f)
    }
}
