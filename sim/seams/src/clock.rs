//! The clock seam.
//!
//! A moment is a `Duration` since an origin that the clock picks, so that real
//! and virtual moments have one type.

use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use crate::Real;

/// A monotonic clock, and the calendar time beside it.
pub trait Clock: Send + Sync + 'static {
    /// The time since this clock's origin. It never decreases.
    fn now() -> Duration;

    /// The calendar time.
    fn wall() -> SystemTime;

    /// Blocks the calling thread for `span`.
    #[track_caller]
    fn sleep(span: Duration);
}

/// A clock that async code can wait on. The real form belongs to the program's
/// async runtime, so [`Real`] has none.
pub trait Timers: Clock {
    /// Completes once [`Clock::now`] has reached `deadline`.
    #[track_caller]
    fn sleep_until(deadline: Duration) -> impl Future<Output = ()> + Send + 'static;
}

impl Clock for Real {
    fn now() -> Duration {
        static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
        ORIGIN.elapsed()
    }

    fn wall() -> SystemTime {
        SystemTime::now()
    }

    fn sleep(span: Duration) {
        std::thread::sleep(span);
    }
}
