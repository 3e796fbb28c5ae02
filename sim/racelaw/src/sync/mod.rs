//! std's synchronisation primitives, with a choice point at every operation.
//!
//! Outside a simulation each behaves as std's does. The `named` constructors give a
//! primitive its name in traces; without one it takes that of its variable.

pub mod atomic;
mod barrier;
mod claim;
mod condvar;
pub mod mpsc;
mod mutex;
mod rwlock;

pub use std::sync::{Arc, LockResult, PoisonError, TryLockError, TryLockResult, Weak};

pub use barrier::{Barrier, BarrierWaitResult};
pub use condvar::{Condvar, WaitTimeoutResult};
pub use mutex::{Mutex, MutexGuard};
pub use rwlock::{RwLock, RwLockReadGuard, RwLockWriteGuard};
