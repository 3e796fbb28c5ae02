//! What a racelaw suite and the programs that run it say to each other.
//!
//! `cargo racelaw` and a suite's own test harness both run each part of a law in a
//! worker process, and both explain its result in the same words. This crate is
//! that common ground. Laws have no use for it.

#![allow(clippy::large_enum_variant, reason = "a worker has one result")]

mod explain;
mod id;
mod listing;
pub mod programs;
mod regressions;
mod request;
mod result;
mod supervise;
mod token;
pub mod wire;

pub use explain::{ReplayCommands, explain, printable};
pub use id::{IdError, LawId};
pub use listing::{LawInfo, PartInfo};
pub use regressions::{Regression, Regressions, RegressionsError};
pub use request::{Backend, DEFAULT_SEED, Mode, Request, RunPart};
pub use result::{Count, Failure, Orders, PartResult, Replayed, Stale, Step, Verdict};
pub use supervise::{Supervisor, WorkerError};
pub use token::{LawToken, UnknownPart};
