//! std's hints, with a `spin_loop` that the scheduler sees.

pub use std::hint::*;
use std::panic::Location;

/// As [`std::hint::spin_loop`]. In a simulation it lets other tasks run.
#[inline]
#[track_caller]
pub fn spin_loop() {
    if !racelaw_engine::ops::yield_now(Location::caller()) {
        std::hint::spin_loop();
    }
}
