//! Running one schedule, and surviving however it ends.

mod ballast;
mod context;
mod crew;
mod fiber;
mod monitor;
mod panics;
mod runner;
mod signals;
mod step;
mod supervisor;
mod worker;

pub(crate) use context::Context;
pub(crate) use fiber::MOST_STACK;
pub(crate) use monitor::Move;
pub(crate) use runner::{Ending, Pending, Runner, Setup};
pub(crate) use supervisor::{Stuck, supervise, supervise_all};
