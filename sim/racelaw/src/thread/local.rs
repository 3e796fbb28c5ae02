//! Thread-locals: in a simulation each task has its own value, dropped when the task ends.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::rc::Rc;

use racelaw_engine::ops;

/// As [`std::thread_local!`], with or without `const { .. }`.
#[macro_export]
macro_rules! thread_local {
    ($($(#[$attribute:meta])* $visibility:vis static $name:ident: $T:ty = $init:expr);* $(;)?) => {$(
        $(#[$attribute])*
        $visibility static $name: $crate::thread::LocalKey<$T> = {
            fn __racelaw_init() -> $T {
                $init
            }
            ::std::thread_local!(static __RACELAW_REAL: $T = __racelaw_init());
            $crate::thread::LocalKey::new(&__RACELAW_REAL, __racelaw_init)
        };
    )*};
}

/// As [`std::thread::LocalKey`].
pub struct LocalKey<T: 'static> {
    real: &'static std::thread::LocalKey<T>,
    init: fn() -> T,
}

/// As [`std::thread::AccessError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AccessError;

impl fmt::Display for AccessError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("already destroyed")
    }
}

impl std::error::Error for AccessError {}

struct Slot<T> {
    key: usize,
    value: T,
}

impl<T> Drop for Slot<T> {
    fn drop(&mut self) {
        ops::retire_task_local(self.key);
    }
}

impl<T: 'static> LocalKey<T> {
    #[doc(hidden)]
    pub const fn new(real: &'static std::thread::LocalKey<T>, init: fn() -> T) -> Self {
        Self { real, init }
    }

    /// Lends this thread's value to `action`.
    ///
    /// # Panics
    /// If the value is being dropped, or has been.
    #[track_caller]
    pub fn with<F: FnOnce(&T) -> R, R>(&'static self, action: F) -> R {
        self.try_with(action)
            .expect("a thread-local is not used during or after its destruction")
    }

    /// As [`with`](Self::with), with an error in place of the panic.
    pub fn try_with<F: FnOnce(&T) -> R, R>(&'static self, action: F) -> Result<R, AccessError> {
        match self.simulated(&mut || (self.init)()) {
            Some(slot) => slot.map(|slot| action(&slot.value)),
            None => self.real.try_with(action).map_err(|_| AccessError),
        }
    }

    fn simulated(
        &'static self,
        init: &mut dyn FnMut() -> T,
    ) -> Option<Result<Rc<Slot<T>>, AccessError>> {
        let key = std::ptr::from_ref(self).addr();
        let slot = ops::task_local(key, &mut || Rc::new(Slot { key, value: init() }))?;
        Some(slot.downcast().map_err(|_| AccessError))
    }

    /// Makes `value` the task's first value, without running the initialiser, or else gives it to `replace`.
    fn start_with(&'static self, value: T, replace: impl FnOnce(&T, T)) {
        let mut value = Some(value);
        self.simulated(&mut || value.take().expect("a value is made once"));
        if let Some(value) = value {
            self.with(|old| replace(old, value));
        }
    }
}

/// Defines what the keys of both kinds of cell have.
macro_rules! cells {
    ($($Cell:ident),*) => {$(
        impl<T: 'static> LocalKey<$Cell<T>> {
            /// Sets the value, without running the initialiser.
            pub fn set(&'static self, value: T) {
                if ops::is_simulated() {
                    self.start_with($Cell::new(value), |old, new| old.swap(&new));
                } else {
                    self.real.set(value);
                }
            }

            /// Takes the value and leaves the default.
            pub fn take(&'static self) -> T
            where
                T: Default,
            {
                self.with($Cell::take)
            }

            /// Sets the value and gives the old one.
            pub fn replace(&'static self, value: T) -> T {
                self.with(|cell| cell.replace(value))
            }
        }
    )*};
}

cells!(Cell, RefCell);

impl<T: Copy + 'static> LocalKey<Cell<T>> {
    /// A copy of the value.
    pub fn get(&'static self) -> T {
        self.with(Cell::get)
    }
}

impl<T: 'static> LocalKey<RefCell<T>> {
    /// Borrows the value.
    pub fn with_borrow<F: FnOnce(&T) -> R, R>(&'static self, action: F) -> R {
        self.with(|cell| action(&cell.borrow()))
    }

    /// Borrows the value mutably.
    pub fn with_borrow_mut<F: FnOnce(&mut T) -> R, R>(&'static self, action: F) -> R {
        self.with(|cell| action(&mut cell.borrow_mut()))
    }
}

impl<T: 'static> fmt::Debug for LocalKey<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.fmt(f)
    }
}
