//! tokio's timers, on the virtual clock.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

pub use ::tokio::time::*;

pub use crate::time::{Instant, Sleep, sleep, sleep_until, timeout, timeout_at};

/// The errors of timers.
pub mod error {
    pub use ::tokio::time::error::*;

    pub use crate::time::Elapsed;
}

/// A tick counts as missed, as in tokio, once it is this late.
const TOLERANCE: Duration = Duration::from_millis(5);

/// As [`tokio::time::Interval`].
#[derive(Debug)]
pub struct Interval {
    next: Sleep,
    period: Duration,
    behavior: MissedTickBehavior,
}

/// Ticks now, and then once in each `period`.
#[track_caller]
pub fn interval(period: Duration) -> Interval {
    interval_at(Instant::now(), period)
}

/// Ticks at `start`, and then once in each `period`.
///
/// # Panics
/// If `period` is zero.
#[track_caller]
pub fn interval_at(start: Instant, period: Duration) -> Interval {
    assert!(!period.is_zero(), "`period` must be non-zero.");
    Interval {
        next: sleep_until(start),
        period,
        behavior: MissedTickBehavior::default(),
    }
}

impl Interval {
    /// Waits for the next tick, and gives the moment at which it was due.
    pub async fn tick(&mut self) -> Instant {
        poll_fn(|context| self.poll_tick(context)).await
    }

    /// Polls for the next tick.
    pub fn poll_tick(&mut self, context: &mut Context<'_>) -> Poll<Instant> {
        ready!(Pin::new(&mut self.next).poll(context));
        let (due, now) = (self.next.deadline(), Instant::now());
        let last = match self.behavior {
            _ if now - due <= TOLERANCE => due,
            MissedTickBehavior::Burst => due,
            MissedTickBehavior::Delay => now,
            MissedTickBehavior::Skip => {
                let past = (now - due).as_nanos() % self.period.as_nanos();
                now - Duration::from_nanos(past as u64)
            }
        };
        self.reset_at(last.saturating_add(self.period));
        Poll::Ready(due)
    }

    /// Makes the next tick due one period from now.
    pub fn reset(&mut self) {
        self.reset_after(self.period);
    }

    /// Makes the next tick due now.
    pub fn reset_immediately(&mut self) {
        self.reset_after(Duration::ZERO);
    }

    /// Makes the next tick due `span` from now.
    pub fn reset_after(&mut self, span: Duration) {
        self.reset_at(Instant::now().saturating_add(span));
    }

    /// Makes the next tick due at `deadline`.
    pub fn reset_at(&mut self, deadline: Instant) {
        Pin::new(&mut self.next).reset(deadline);
    }

    /// What follows a missed tick.
    pub fn missed_tick_behavior(&self) -> MissedTickBehavior {
        self.behavior
    }

    /// Sets what follows a missed tick.
    pub fn set_missed_tick_behavior(&mut self, behavior: MissedTickBehavior) {
        self.behavior = behavior;
    }

    /// The time between ticks.
    pub fn period(&self) -> Duration {
        self.period
    }
}
