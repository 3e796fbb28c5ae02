//! `RwLock`. In a simulation a waiting writer keeps out only the readers that it is waiting for.

#![allow(unsafe_code)]

use std::sync::{LockResult, TryLockResult};

use racelaw_engine::ops::OpKind;

use super::claim::{acquire, guard_type, lock_type, map_attempt, map_poison, waited};

lock_type! {
    /// As [`std::sync::RwLock`].
    RwLock, try_read
}

guard_type! {
    /// As [`std::sync::RwLockReadGuard`].
    RwLockReadGuard of RwLock
}

guard_type! {
    /// As [`std::sync::RwLockWriteGuard`].
    RwLockWriteGuard of RwLock, DerefMut
}

// SAFETY: the data is reached only under the real lock, as in std's `RwLock`.
unsafe impl<T: ?Sized + Send + Sync> Sync for RwLock<T> {}

impl<T: ?Sized> RwLock<T> {
    /// Waits until no writer holds the lock.
    #[track_caller]
    pub fn read(&self) -> LockResult<RwLockReadGuard<'_, T>> {
        let hold = acquire(
            &self.identity,
            OpKind::ReadLock,
            self.has_data(),
            || self.real.try_read(),
            || Ok(self.real.read()?),
        );
        map_poison(waited(hold), |hold| RwLockReadGuard::new(self, hold))
    }

    /// Takes the lock for reading if no writer holds it.
    #[track_caller]
    pub fn try_read(&self) -> TryLockResult<RwLockReadGuard<'_, T>> {
        let attempt = || self.real.try_read();
        let hold = acquire(
            &self.identity,
            OpKind::TryReadLock,
            self.has_data(),
            attempt,
            attempt,
        );
        map_attempt(hold, |hold| RwLockReadGuard::new(self, hold))
    }

    /// Waits until nobody holds the lock.
    #[track_caller]
    pub fn write(&self) -> LockResult<RwLockWriteGuard<'_, T>> {
        let hold = acquire(
            &self.identity,
            OpKind::Lock,
            self.has_data(),
            || self.real.try_write(),
            || Ok(self.real.write()?),
        );
        map_poison(waited(hold), |hold| RwLockWriteGuard::new(self, hold))
    }

    /// Takes the lock for writing if it is free.
    #[track_caller]
    pub fn try_write(&self) -> TryLockResult<RwLockWriteGuard<'_, T>> {
        let attempt = || self.real.try_write();
        let hold = acquire(
            &self.identity,
            OpKind::TryLock,
            self.has_data(),
            attempt,
            attempt,
        );
        map_attempt(hold, |hold| RwLockWriteGuard::new(self, hold))
    }
}
