//! `RwLock`.

#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::ops::Deref;
use std::sync::Arc;

use racelaw_engine::ops::Noun;

use super::guards::{ReadGuard, WriteGuard, lock_basics, ways_to_lock};
use super::semaphore::{Owner, Permit, Semaphore};

const MAX_READERS: u32 = u32::MAX >> 3;

/// As [`tokio::sync::RwLock`].
pub struct RwLock<T: ?Sized> {
    semaphore: Semaphore,
    readers: u32,
    data: UnsafeCell<T>,
}

/// As [`tokio::sync::RwLockReadGuard`].
pub type RwLockReadGuard<'a, T> = ReadGuard<&'a Semaphore, T>;
/// As [`tokio::sync::RwLockWriteGuard`].
pub type RwLockWriteGuard<'a, T> = WriteGuard<&'a RwLock<T>, T>;
/// As [`tokio::sync::RwLockMappedWriteGuard`].
pub type RwLockMappedWriteGuard<'a, T> = WriteGuard<&'a Semaphore, T>;
/// As [`tokio::sync::OwnedRwLockReadGuard`].
pub type OwnedRwLockReadGuard<T, U = T> = ReadGuard<Arc<RwLock<T>>, U>;
/// As [`tokio::sync::OwnedRwLockWriteGuard`].
pub type OwnedRwLockWriteGuard<T> = WriteGuard<Arc<RwLock<T>>, T>;
/// As [`tokio::sync::OwnedRwLockMappedWriteGuard`].
pub type OwnedRwLockMappedWriteGuard<T, U = T> = WriteGuard<Arc<RwLock<T>>, U>;

// SAFETY: the data is reached only through guards, of which several may share it.
unsafe impl<T: ?Sized + Send + Sync> Sync for RwLock<T> {}

lock_basics!(RwLock);

impl<T> RwLock<T> {
    /// Makes an unlocked lock.
    #[track_caller]
    pub const fn new(value: T) -> Self {
        Self::with_max_readers(value, MAX_READERS)
    }

    /// Makes one that at most `readers` may hold at once.
    ///
    /// # Panics
    /// If that is none, or more than `u32::MAX >> 3`.
    #[track_caller]
    pub const fn with_max_readers(value: T, readers: u32) -> Self {
        assert!(
            0 < readers && readers <= MAX_READERS,
            "an RwLock allows from 1 to 536870911 readers"
        );
        Self {
            semaphore: Semaphore::called(Noun::Lock, readers as usize),
            readers,
            data: UnsafeCell::new(value),
        }
    }

    /// The same as [`with_max_readers`](Self::with_max_readers).
    #[track_caller]
    pub const fn const_with_max_readers(value: T, readers: u32) -> Self {
        Self::with_max_readers(value, readers)
    }
}

impl<T: ?Sized> RwLock<T> {
    ways_to_lock! {
        &Self: read blocking_read try_read -> RwLockReadGuard<'_, T> = ReadGuard(|_| 1).erased();
        &Self: write blocking_write try_write -> RwLockWriteGuard<'_, T> = WriteGuard(|lock| lock.readers);
        Arc<Self>: read_owned blocking_read_owned try_read_owned -> OwnedRwLockReadGuard<T> = ReadGuard(|_| 1);
        Arc<Self>: write_owned blocking_write_owned try_write_owned -> OwnedRwLockWriteGuard<T> = WriteGuard(|lock| lock.readers);
    }
}

impl<O: Owner + Deref<Target = RwLock<T>>, T: ?Sized> WriteGuard<O, T> {
    /// Becomes a reader of the whole data, with no gap in which a writer could get in.
    pub fn downgrade(mut self) -> ReadGuard<O::Erased, T> {
        let permit = self.permit.split(1).expect("a writer has every permit");
        ReadGuard {
            data: permit.owner.data.get(),
            permit: permit.erased(),
        }
    }
}
