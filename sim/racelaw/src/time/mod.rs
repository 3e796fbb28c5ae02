//! Virtual time. Steps take none of it: the clock moves when no task can run.

mod instant;
mod sleep;
mod wall;

pub use std::time::{Duration, SystemTimeError, TryFromFloatSecsError};

pub use instant::Instant;
pub use sleep::{Elapsed, Sleep, sleep, sleep_until, timeout, timeout_at};
pub use wall::{SystemTime, UNIX_EPOCH};
