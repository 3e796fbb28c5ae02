//! `RwLock`.
//!
//! Invariant: as with std's, no reader gets past a writer that waits. A writer holds the lock's
//! queue from when it asks until it is done, and a reader shares the queue only on its way in.
//! So the order at the queue decides that at the lock, and a proof has no more orders for it.
//! But std only wakes a writer, and does not hand it the lock: see [`ops::last_tick`].

#![allow(unsafe_code)]

use std::sync::{LockResult, RwLock as Real, TryLockError, TryLockResult};

use racelaw_engine::ops::{self, OpKind};

use super::claim::{Busy, Claim, line_up, map_attempt, map_poison, waited};
use super::lock_types::{guard_type, lock_type};

lock_type! {
    /// As [`std::sync::RwLock`].
    RwLock, try_read, queue
}

guard_type! {
    /// As [`std::sync::RwLockReadGuard`].
    RwLockReadGuard of RwLock, keeping ()
}

guard_type! {
    /// As [`std::sync::RwLockWriteGuard`].
    RwLockWriteGuard of RwLock, keeping Option<Claim<'a>>, DerefMut
}

// SAFETY: the data is reached only under the real lock, as in std's `RwLock`.
unsafe impl<T: ?Sized + Send + Sync> Sync for RwLock<T> {}

impl<T: ?Sized> RwLock<T> {
    /// Waits until no writer holds the lock or waits for it.
    #[inline]
    #[track_caller]
    pub fn read(&self) -> LockResult<RwLockReadGuard<'_, T>> {
        waited(self.share(OpKind::ReadLock))
    }

    /// Takes the lock for reading if no writer holds it or waits for it.
    #[track_caller]
    pub fn try_read(&self) -> TryLockResult<RwLockReadGuard<'_, T>> {
        self.share(OpKind::TryReadLock)
    }

    #[inline(always)]
    #[track_caller]
    fn share(&self, kind: OpKind) -> TryLockResult<RwLockReadGuard<'_, T>> {
        let _place = line_up(&self.queue, kind).map_err(|Busy| TryLockError::WouldBlock)?;
        let hold = self.hold(kind, Real::try_read, Real::read);
        map_attempt(hold, |hold| RwLockReadGuard::new(self, hold, ()))
    }

    /// Waits until nobody holds the lock.
    #[inline]
    #[track_caller]
    pub fn write(&self) -> LockResult<RwLockWriteGuard<'_, T>> {
        loop {
            let place = line_up(&self.queue, OpKind::Lock).unwrap_or_default();
            let tick = ops::last_tick();
            let hold = self.hold(OpKind::Lock, Real::try_write, Real::write);
            if ops::last_tick() == tick {
                return map_poison(waited(hold), |hold| {
                    RwLockWriteGuard::new(self, hold, place)
                });
            }
            ops::note(|| "is only woken by that, and must ask for the lock again".into());
            drop(place);
        }
    }

    /// Takes the lock for writing if it is free.
    #[track_caller]
    pub fn try_write(&self) -> TryLockResult<RwLockWriteGuard<'_, T>> {
        let hold = self.hold(OpKind::TryLock, Real::try_write, Real::write);
        // The queue comes second, so that an attempt which fails turns no reader away.
        let place = match hold {
            Err(TryLockError::WouldBlock) => None,
            _ => line_up(&self.queue, OpKind::TryLock).unwrap_or_default(),
        };
        map_attempt(hold, |hold| RwLockWriteGuard::new(self, hold, place))
    }
}
