//! `Mutex`.

#![allow(unsafe_code)]

use std::sync::{LockResult, TryLockResult};

use racelaw_engine::ops::OpKind;

use super::claim::{acquire, guard_type, lock_type, map_attempt, map_poison, waited};

lock_type! {
    /// As [`std::sync::Mutex`].
    Mutex, try_lock
}

guard_type! {
    /// As [`std::sync::MutexGuard`].
    MutexGuard of Mutex, DerefMut
}

// SAFETY: the data is reached only under the real lock, as in std's `Mutex`.
unsafe impl<T: ?Sized + Send> Sync for Mutex<T> {}

impl<T: ?Sized> Mutex<T> {
    /// Waits for the lock.
    #[inline]
    #[track_caller]
    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        let hold = acquire(
            &self.identity,
            OpKind::Lock,
            self.has_data(),
            || self.real.try_lock(),
            || Ok(self.real.lock()?),
        );
        map_poison(waited(hold), |hold| MutexGuard::new(self, hold))
    }

    /// Takes the lock if it is free.
    #[track_caller]
    pub fn try_lock(&self) -> TryLockResult<MutexGuard<'_, T>> {
        let attempt = || self.real.try_lock();
        let hold = acquire(
            &self.identity,
            OpKind::TryLock,
            self.has_data(),
            attempt,
            attempt,
        );
        map_attempt(hold, |hold| MutexGuard::new(self, hold))
    }
}
