//! The seams through which code meets the outside world.
//!
//! Code that is generic over these traits runs on [`Real`] in production and on
//! racelaw's simulator in a law. This crate holds no engine.
//!
//! ```
//! use racelaw_seams::{Lock, Locks, Real};
//!
//! struct Account<R: Locks> {
//!     balance: R::Lock<u64>,
//! }
//!
//! let account = Account::<Real> { balance: Real::lock("balance", 0) };
//! *account.balance.lock() += 5;
//! assert_eq!(*account.balance.lock(), 5);
//! ```

mod clock;
mod disk;
mod entropy;
mod lock;
mod process;
mod spawn;

pub use clock::{Clock, Timers};
pub use disk::{Disk, DiskFile, EntryKind, Metadata, Open};
pub use entropy::Entropy;
pub use lock::{Lock, Locks, Monitor, RealLock, RealMonitor};
pub use process::{Exit, Interruptible, Processes};
pub use spawn::{Join, Spawn};

/// Locks, a clock, threads and entropy: all that threaded code needs.
pub trait Runtime: Locks + Clock + Spawn + Entropy {}

impl<R: Locks + Clock + Spawn + Entropy> Runtime for R {}

/// The operating system's own locks, clock, threads, entropy, disk and processes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Real;
