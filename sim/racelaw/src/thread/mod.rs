//! std's threads. In a simulation each is a task, and a panic that reaches the top of
//! one fails the schedule even if its handle is joined: catch those that you expect.

mod current;
mod handles;
mod local;
mod scope;
mod spawn;

use std::panic::Location;
pub use std::thread::{Result, panicking};
use std::time::Duration;

pub(crate) use current::SPURIOUS_WAKE_UP;
pub use current::{Thread, ThreadId, current, park, park_timeout};
pub use handles::{JoinHandle, ScopedJoinHandle};
pub use local::{AccessError, LocalKey};
use racelaw_engine::ops;
pub use scope::{Scope, scope};
pub use spawn::{Builder, spawn};

/// Blocks the thread while `span` passes. In a simulation that takes no real time.
#[inline]
#[track_caller]
pub fn sleep(span: Duration) {
    if !ops::sleep(span, Location::caller()) {
        std::thread::sleep(span);
    }
}

/// Lets other threads run.
#[inline]
#[track_caller]
pub fn yield_now() {
    if !ops::yield_now(Location::caller()) {
        std::thread::yield_now();
    }
}

/// As [`std::thread::available_parallelism`]. A simulation always has two, whatever the host has.
pub fn available_parallelism() -> std::io::Result<std::num::NonZero<usize>> {
    let simulated = std::num::NonZero::new(2).filter(|_| ops::is_simulated());
    simulated.map_or_else(std::thread::available_parallelism, Ok)
}
