//! Running one schedule, and surviving however it ends.

mod ballast;
mod context;
mod crew;
#[cfg(feature = "tracing")]
mod events;
mod fiber;
mod found;
mod monitor;
mod panics;
mod runner;
mod signals;
mod stacks;
mod step;
mod strays;
mod supervisor;
mod worker;

pub(crate) use context::Context;
pub(crate) use fiber::MOST_STACK;
pub(crate) use found::Found;
pub(crate) use runner::{Ending, Pending, Runner, Setup};
pub use strays::refuse_stray;
pub(crate) use supervisor::{Stuck, supervise, supervise_all};
