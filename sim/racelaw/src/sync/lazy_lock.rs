//! `LazyLock`.

#![allow(unsafe_code)]

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use racelaw_engine::ops;

use super::OnceLock;

/// As [`std::sync::LazyLock`]. A static one is made again in each schedule, so a lock inside it starts fresh.
///
/// The value that each schedule makes for a static stays in memory until the process ends.
pub struct LazyLock<T, F = fn() -> T> {
    cell: OnceLock<T>,
    init: Mutex<Option<F>>,
    /// Whether the initialiser has been called outside a simulation.
    really_called: AtomicBool,
}

impl<T, F: FnOnce() -> T> LazyLock<T, F> {
    /// A value that `init` makes on first use.
    #[track_caller]
    pub const fn new(init: F) -> Self {
        Self {
            cell: OnceLock::new(),
            init: Mutex::new(Some(init)),
            really_called: AtomicBool::new(false),
        }
    }

    /// A copy of the initialiser if it is a function pointer, as a static's is; else the closure itself.
    fn initialiser(&self) -> Option<F> {
        let mut init = self.init.lock().unwrap_or_else(PoisonError::into_inner);
        if typeid::of::<F>() == typeid::of::<fn() -> T>() {
            // SAFETY: lifetimes apart, `F` is a function pointer, and all of those are `Copy`.
            unsafe { std::ptr::read(&*init) }
        } else {
            init.take()
        }
    }

    /// The value, made now if need be.
    ///
    /// # Panics
    /// If the initialiser panics, or has.
    #[track_caller]
    pub fn force(this: &Self) -> &T {
        let site = Location::caller();
        this.cell.get_or_recover(|poisoned| {
            let again = !ops::is_simulated() && this.really_called.swap(true, Relaxed);
            assert!(
                !poisoned && !again,
                "LazyLock instance has previously been poisoned"
            );
            match this.initialiser() {
                Some(init) => init(),
                None if ops::is_simulated() => ops::held_outside(&this.cell.latch.identity, site),
                None => panic!("a simulation used up the closure of this LazyLock"),
            }
        })
    }

    /// The value, made now if need be.
    #[track_caller]
    pub fn force_mut(this: &mut Self) -> &mut T {
        Self::force(this);
        this.cell.get_mut().expect("the value was just made")
    }
}

impl<T, F> LazyLock<T, F> {
    /// The value, if it has been made.
    #[track_caller]
    pub fn get(this: &Self) -> Option<&T> {
        this.cell.get()
    }

    /// The value, if it has been made.
    pub fn get_mut(this: &mut Self) -> Option<&mut T> {
        this.cell.get_mut()
    }
}

impl<T, F: FnOnce() -> T> Deref for LazyLock<T, F> {
    type Target = T;

    #[track_caller]
    fn deref(&self) -> &T {
        Self::force(self)
    }
}

impl<T, F: FnOnce() -> T> DerefMut for LazyLock<T, F> {
    #[track_caller]
    fn deref_mut(&mut self) -> &mut T {
        Self::force_mut(self)
    }
}

impl<T: Default> Default for LazyLock<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new(T::default)
    }
}

impl<T: fmt::Debug, F> fmt::Debug for LazyLock<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cell.show("LazyLock", f)
    }
}
