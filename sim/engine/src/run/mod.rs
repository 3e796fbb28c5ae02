//! Running one schedule, and surviving however it ends.

mod ballast;
mod context;
mod fiber;
mod monitor;
mod panics;
mod runner;
mod signals;
mod step;
mod supervisor;

pub(crate) use context::Context;
pub(crate) use monitor::Move;
pub(crate) use runner::{Ending, Pending, Runner, Setup};
pub(crate) use supervisor::{Job, Stuck, supervise, supervise_all};
