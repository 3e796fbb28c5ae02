//! std's synchronisation primitives, with a choice point at every operation.
//!
//! Outside a simulation each behaves as std's does. The `named` constructors give a
//! primitive its name in traces; without one it takes that of its variable.

mod arc;
pub mod atomic;
mod barrier;
mod claim;
mod condvar;
mod counts;
mod latch;
mod lazy_lock;
mod lock_types;
pub mod mpsc;
mod mutex;
mod once;
mod once_lock;
mod rwlock;
mod shelf;
mod weak;

pub use std::sync::{LockResult, PoisonError, TryLockError, TryLockResult};

pub use arc::Arc;
pub use barrier::{Barrier, BarrierWaitResult};
pub use condvar::{Condvar, WaitTimeoutResult};
pub use lazy_lock::LazyLock;
pub use mutex::{Mutex, MutexGuard};
pub use once::{Once, OnceState};
pub use once_lock::OnceLock;
pub use rwlock::{RwLock, RwLockReadGuard, RwLockWriteGuard};
pub use weak::Weak;
