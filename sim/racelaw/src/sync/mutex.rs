//! `Mutex`.

#![allow(unsafe_code)]

use std::sync::{LockResult, Mutex as Real, TryLockResult};

use racelaw_engine::ops::OpKind;

use super::claim::{map_attempt, map_poison, waited};
use super::lock_types::{guard_type, lock_type};

lock_type! {
    /// As [`std::sync::Mutex`].
    Mutex, try_lock
}

guard_type! {
    /// As [`std::sync::MutexGuard`].
    MutexGuard of Mutex, keeping (), DerefMut
}

// SAFETY: the data is reached only under the real lock, as in std's `Mutex`.
unsafe impl<T: ?Sized + Send> Sync for Mutex<T> {}

impl<T: ?Sized> Mutex<T> {
    /// Waits for the lock.
    #[inline(always)]
    #[track_caller]
    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        let hold = self.hold(OpKind::Lock, Real::try_lock, Real::lock);
        map_poison(waited(hold), |hold| MutexGuard::new(self, hold, ()))
    }

    /// Takes the lock if it is free.
    #[inline(always)]
    #[track_caller]
    pub fn try_lock(&self) -> TryLockResult<MutexGuard<'_, T>> {
        let hold = self.hold(OpKind::TryLock, Real::try_lock, Real::lock);
        map_attempt(hold, |hold| MutexGuard::new(self, hold, ()))
    }
}
