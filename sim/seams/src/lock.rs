//! The lock seam.
//!
//! Invariant: no lock here is ever poisoned. A panic releases the lock and
//! leaves the data as it was.

use std::ops::DerefMut;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::Duration;

use crate::Real;

/// A family of locks.
pub trait Locks: Send + Sync + 'static {
    /// A mutual-exclusion lock.
    type Lock<T: Send>: Lock<T>;
    /// A lock with a condition variable.
    type Monitor<T: Send>: Monitor<T>;

    /// Makes a lock. Traces call it `name`.
    #[track_caller]
    fn lock<T: Send>(name: &'static str, value: T) -> Self::Lock<T>;

    /// Makes a monitor. Traces call it `name`.
    #[track_caller]
    fn monitor<T: Send>(name: &'static str, value: T) -> Self::Monitor<T>;
}

/// A mutual-exclusion lock around a `T`.
pub trait Lock<T>: Send + Sync {
    /// Holds the lock until it is dropped.
    type Guard<'a>: DerefMut<Target = T>
    where
        Self: 'a;

    /// Waits for the lock.
    #[track_caller]
    fn lock(&self) -> Self::Guard<'_>;

    /// Takes the lock if it is free.
    #[track_caller]
    fn try_lock(&self) -> Option<Self::Guard<'_>>;
}

/// A lock whose holder can wait for the data to change.
pub trait Monitor<T>: Lock<T> {
    /// Releases the lock, waits for a notification and takes the lock again.
    /// It may return with no notification.
    #[track_caller]
    fn wait<'a>(&'a self, guard: Self::Guard<'a>) -> Self::Guard<'a>;

    /// As [`wait`](Self::wait), for at most `limit`.
    #[track_caller]
    fn wait_timeout<'a>(&'a self, guard: Self::Guard<'a>, limit: Duration) -> Self::Guard<'a>;

    /// Wakes every waiter.
    #[track_caller]
    fn notify_all(&self);

    /// Waits for as long as `pending` is true of the data.
    #[track_caller]
    fn wait_while<'a>(
        &'a self,
        mut guard: Self::Guard<'a>,
        mut pending: impl FnMut(&T) -> bool,
    ) -> Self::Guard<'a> {
        while pending(&guard) {
            guard = self.wait(guard);
        }
        guard
    }
}

/// std's `Mutex`, without poisoning.
#[derive(Debug)]
pub struct RealLock<T>(Mutex<T>);

/// std's `Mutex` and `Condvar`, without poisoning.
#[derive(Debug)]
pub struct RealMonitor<T> {
    lock: RealLock<T>,
    changed: Condvar,
}

impl Locks for Real {
    type Lock<T: Send> = RealLock<T>;
    type Monitor<T: Send> = RealMonitor<T>;

    fn lock<T: Send>(_name: &'static str, value: T) -> RealLock<T> {
        RealLock(Mutex::new(value))
    }

    fn monitor<T: Send>(name: &'static str, value: T) -> RealMonitor<T> {
        RealMonitor {
            lock: Self::lock(name, value),
            changed: Condvar::new(),
        }
    }
}

impl<T: Send> Lock<T> for RealLock<T> {
    type Guard<'a>
        = MutexGuard<'a, T>
    where
        T: 'a;

    fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        match self.0.try_lock() {
            Ok(guard) => Some(guard),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }
}

impl<T: Send> Lock<T> for RealMonitor<T> {
    type Guard<'a>
        = MutexGuard<'a, T>
    where
        T: 'a;

    fn lock(&self) -> MutexGuard<'_, T> {
        self.lock.lock()
    }

    fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        self.lock.try_lock()
    }
}

impl<T: Send> Monitor<T> for RealMonitor<T> {
    fn wait<'a>(&'a self, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        let woken = self.changed.wait(guard);
        woken.unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_timeout<'a>(&'a self, guard: MutexGuard<'a, T>, limit: Duration) -> MutexGuard<'a, T> {
        let woken = self.changed.wait_timeout(guard, limit);
        woken.unwrap_or_else(PoisonError::into_inner).0
    }

    fn notify_all(&self) {
        self.changed.notify_all();
    }
}
