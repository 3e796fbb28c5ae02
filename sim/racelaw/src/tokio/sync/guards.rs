//! The guards of `Mutex` and `RwLock`, and what else the two share.
//!
//! Invariant: a write guard holds all of its lock's permits and a read guard holds one,
//! and its owner keeps the data alive. The permits are real, in a simulation too.

#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};

use super::TryLockError;
use super::semaphore::{Owner, Permit};

/// The exclusive guard of a lock, or of a part of its data.
#[must_use = "the lock is released as soon as its guard is dropped"]
#[clippy::has_significant_drop]
pub struct WriteGuard<O: Owner, T: ?Sized> {
    pub(super) permit: Permit<O>,
    pub(super) data: *mut T,
}

/// A shared guard of a lock, or of a part of its data.
#[must_use = "the lock is released as soon as its guard is dropped"]
#[clippy::has_significant_drop]
pub struct ReadGuard<O: Owner, T: ?Sized> {
    pub(super) permit: Permit<O>,
    pub(super) data: *const T,
}

// SAFETY: the guard is an `O` and a `&mut T`, and has their bounds.
unsafe impl<O: Owner + Send, T: ?Sized + Send> Send for WriteGuard<O, T> {}
// SAFETY: as above.
unsafe impl<O: Owner + Sync, T: ?Sized + Sync> Sync for WriteGuard<O, T> {}
// SAFETY: the guard is an `O` and a `&T`, and has their bounds.
unsafe impl<O: Owner + Send, T: ?Sized + Sync> Send for ReadGuard<O, T> {}
// SAFETY: as above.
unsafe impl<O: Owner + Sync, T: ?Sized + Sync> Sync for ReadGuard<O, T> {}

impl<O: Owner, T: ?Sized> DerefMut for WriteGuard<O, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: no other guard exists while this one has every permit.
        unsafe { &mut *self.data }
    }
}

macro_rules! guard {
    ($Guard:ident $(, $mutable:tt)?) => {
        impl<O: Owner, T: ?Sized> $Guard<O, T> {
            /// Narrows the guard to a part of its data.
            pub fn map<U: ?Sized, F>($($mutable)? this: Self, part: F) -> $Guard<O::Erased, U>
            where
                F: FnOnce(&$($mutable)? T) -> &$($mutable)? U,
            {
                $Guard { data: part(&$($mutable)? this), permit: this.permit.erased() }
            }

            /// The same, giving the guard back if there is no such part.
            pub fn try_map<U: ?Sized, F>($($mutable)? this: Self, part: F) -> Result<$Guard<O::Erased, U>, Self>
            where
                F: FnOnce(&$($mutable)? T) -> Option<&$($mutable)? U>,
            {
                match part(&$($mutable)? this) {
                    Some(data) => Ok($Guard { data, permit: this.permit.erased() }),
                    None => Err(this),
                }
            }
        }

        impl<O: Owner, T: ?Sized> Deref for $Guard<O, T> {
            type Target = T;

            fn deref(&self) -> &T {
                // SAFETY: no other guard can write while this one has a permit.
                unsafe { &*self.data }
            }
        }

        crate::impls::shown_as_target!([O: Owner,] $Guard<O, T>);
    };
}

guard!(WriteGuard, mut);
guard!(ReadGuard);

/// tokio's error, which only a lock of its own can make.
pub(super) fn busy<E>(_: E) -> TryLockError {
    let lock = tokio::sync::Mutex::const_new(());
    let _held = lock.try_lock();
    lock.try_lock().expect_err("the lock is held")
}

/// Defines all of a lock that does not depend on how it is held. It has `semaphore` and `data` fields.
macro_rules! lock_basics {
    ($Lock:ident) => {
        impl<T> $Lock<T> {
            /// The same as [`new`](Self::new).
            #[track_caller]
            pub const fn const_new(value: T) -> Self {
                Self::new(value)
            }

            /// Gives up the lock for its data.
            pub fn into_inner(self) -> T {
                self.data.into_inner()
            }
        }

        impl<T: ?Sized> $Lock<T> {
            /// The data, which needs no locking while the lock is borrowed mutably.
            pub fn get_mut(&mut self) -> &mut T {
                self.data.get_mut()
            }
        }

        crate::impls::made_from_data!($Lock);

        impl<T: ?Sized> std::fmt::Debug for $Lock<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($Lock)).finish_non_exhaustive()
            }
        }

        impl<'a, T: ?Sized> Owner for &'a $Lock<T> {
            type Erased = &'a Semaphore;

            fn semaphore(&self) -> &Semaphore {
                &self.semaphore
            }

            fn erased(self) -> &'a Semaphore {
                &self.semaphore
            }
        }

        impl<T: ?Sized> Owner for Arc<$Lock<T>> {
            type Erased = Self;

            fn semaphore(&self) -> &Semaphore {
                &self.semaphore
            }

            fn erased(self) -> Self {
                self
            }
        }
    };
}

/// Defines the waiting, blocking and trying forms of one way to hold a lock.
macro_rules! ways_to_lock {
    ($($Owner:ty: $wait:ident $block:ident $try:ident -> $Output:ty = $Guard:ident(|$lock:pat_param| $count:expr) $(.$then:ident())?;)*) => {$(
        /// Waits for the lock, behind those that asked earlier.
        #[track_caller]
        pub fn $wait(self: $Owner) -> impl Future<Output = $Output> {
            let (site, $lock) = (std::panic::Location::caller(), &self);
            let count = $count;
            async move {
                let permit = Permit::acquire(self, count, stringify!($wait), site).await;
                let permit = permit.expect("a lock's semaphore is never closed");
                let data = permit.owner.data.get();
                $(let permit = permit.$then();)?
                $Guard { data, permit }
            }
        }

        /// Blocks the thread until it has the lock.
        #[track_caller]
        pub fn $block(self: $Owner) -> $Output {
            crate::tokio::executor::blocking(self.$wait())
        }

        /// Takes the lock if that needs no wait.
        #[track_caller]
        pub fn $try(self: $Owner) -> Result<$Output, super::TryLockError> {
            let $lock = &self;
            let count = $count;
            let permit = Permit::try_acquire(self, count, stringify!($try)).map_err(super::guards::busy)?;
            let data = permit.owner.data.get();
            $(let permit = permit.$then();)?
            Ok($Guard { data, permit })
        }
    )*};
}

pub(super) use {lock_basics, ways_to_lock};
