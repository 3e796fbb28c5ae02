//! The seams on tokio.

use std::time::{Duration, SystemTime};

use racelaw_seams::{Clock, Entropy, Locks, Real, Timers};

/// The operating system's locks, clock and entropy, with tokio's timers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tokio;

impl Locks for Tokio {
    type Lock<T: Send> = <Real as Locks>::Lock<T>;
    type Monitor<T: Send> = <Real as Locks>::Monitor<T>;

    fn lock<T: Send>(name: &'static str, value: T) -> Self::Lock<T> {
        Real::lock(name, value)
    }

    fn monitor<T: Send>(name: &'static str, value: T) -> Self::Monitor<T> {
        Real::monitor(name, value)
    }
}

impl Clock for Tokio {
    fn now() -> Duration {
        Real::now()
    }

    fn wall() -> SystemTime {
        Real::wall()
    }

    fn sleep(span: Duration) {
        Real::sleep(span);
    }
}

impl Timers for Tokio {
    fn sleep_until(deadline: Duration) -> impl Future<Output = ()> + Send + 'static {
        tokio::time::sleep(deadline.saturating_sub(Real::now()))
    }
}

impl Entropy for Tokio {
    fn fill(bytes: &mut [u8]) {
        Real::fill(bytes);
    }
}
