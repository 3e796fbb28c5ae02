//! `Mutex`.

#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::sync::Arc;

use racelaw_engine::ops::Noun;

use super::guards::{WriteGuard, lock_basics, ways_to_lock};
use super::semaphore::{Owner, Permit, Semaphore};

/// As [`tokio::sync::Mutex`].
pub struct Mutex<T: ?Sized> {
    semaphore: Semaphore,
    data: UnsafeCell<T>,
}

/// As [`tokio::sync::MutexGuard`].
pub type MutexGuard<'a, T> = WriteGuard<&'a Mutex<T>, T>;
/// As [`tokio::sync::MappedMutexGuard`].
pub type MappedMutexGuard<'a, T> = WriteGuard<&'a Semaphore, T>;
/// As [`tokio::sync::OwnedMutexGuard`].
pub type OwnedMutexGuard<T> = WriteGuard<Arc<Mutex<T>>, T>;
/// As [`tokio::sync::OwnedMappedMutexGuard`].
pub type OwnedMappedMutexGuard<T, U = T> = WriteGuard<Arc<Mutex<T>>, U>;

// SAFETY: the data is reached only through the guard that has the one permit.
unsafe impl<T: ?Sized + Send> Sync for Mutex<T> {}

lock_basics!(Mutex);

impl<T> Mutex<T> {
    /// Makes an unlocked lock.
    #[track_caller]
    pub const fn new(value: T) -> Self {
        Self {
            semaphore: Semaphore::called(Noun::Lock, 1),
            data: UnsafeCell::new(value),
        }
    }
}

impl<T: ?Sized> Mutex<T> {
    ways_to_lock! {
        &Self: lock blocking_lock try_lock -> MutexGuard<'_, T> = WriteGuard(|_| 1);
        Arc<Self>: lock_owned blocking_lock_owned try_lock_owned -> OwnedMutexGuard<T> = WriteGuard(|_| 1);
    }
}

impl<'a, T: ?Sized> MutexGuard<'a, T> {
    /// The lock.
    pub fn mutex(this: &Self) -> &'a Mutex<T> {
        this.permit.owner
    }
}

impl<T: ?Sized> OwnedMutexGuard<T> {
    /// The lock.
    pub fn mutex(this: &Self) -> &Arc<Mutex<T>> {
        &this.permit.owner
    }
}
