//! tokio's primitives, with a choice point before each operation.
//!
//! The real primitive keeps the state and does the work. That state cannot be reset, so one
//! that outlives a schedule makes the search inconclusive, as a `Mutex` with data does.
//! The `_owned` methods take std's `Arc`.

mod barrier;
pub mod broadcast;
pub(crate) mod cancellation;
mod guards;
pub mod mpsc;
mod mutex;
mod notify;
mod once_cell;
pub mod oneshot;
mod point;
mod rwlock;
mod semaphore;
pub mod watch;

pub use ::tokio::sync::{AcquireError, BarrierWaitResult, SetError, TryAcquireError, TryLockError};
pub use barrier::Barrier;
pub use cancellation::{CancellationToken, DropGuard};
pub use guards::{ReadGuard, WriteGuard};
pub use mutex::{MappedMutexGuard, Mutex, MutexGuard, OwnedMappedMutexGuard, OwnedMutexGuard};
pub use notify::Notify;
pub use once_cell::OnceCell;
pub use rwlock::{
    OwnedRwLockMappedWriteGuard, OwnedRwLockReadGuard, OwnedRwLockWriteGuard, RwLock,
    RwLockMappedWriteGuard, RwLockReadGuard, RwLockWriteGuard,
};
pub use semaphore::{OwnedSemaphorePermit, Permit, Semaphore, SemaphorePermit};

/// The futures that have names.
pub mod futures {
    pub use super::notify::Notified;
}
