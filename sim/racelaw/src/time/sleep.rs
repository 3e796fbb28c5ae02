//! Futures that wait on the virtual clock.

use std::future::poll_fn;
use std::panic::Location;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use racelaw_engine::ops::{Site, Timer};

use super::Instant;

/// The future of [`sleep`] and [`sleep_until`].
#[derive(Debug)]
#[must_use = "a sleep does nothing unless it is awaited"]
pub struct Sleep {
    deadline: Instant,
    timer: Option<(Timer, Waker)>,
    site: Site,
    /// The timer of the real runtime that polls it outside a simulation.
    #[cfg(feature = "tokio")]
    real: Option<Pin<Box<tokio::time::Sleep>>>,
}

/// The error of a [`timeout`] that ran out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Elapsed(());

impl std::fmt::Display for Elapsed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("deadline has elapsed")
    }
}

impl std::error::Error for Elapsed {}

impl From<Elapsed> for std::io::Error {
    fn from(_: Elapsed) -> Self {
        std::io::ErrorKind::TimedOut.into()
    }
}

/// Completes once `span` has passed, counted from this call.
#[track_caller]
pub fn sleep(span: Duration) -> Sleep {
    sleep_until(Instant::now().saturating_add(span))
}

/// Completes once the clock has reached `deadline`.
#[track_caller]
pub fn sleep_until(deadline: Instant) -> Sleep {
    Sleep {
        deadline,
        timer: None,
        site: Location::caller(),
        #[cfg(feature = "tokio")]
        real: None,
    }
}

/// Runs `future` for at most `limit`, counted from this call. If both end at one instant, the future wins.
#[track_caller]
pub fn timeout<F: IntoFuture>(
    limit: Duration,
    future: F,
) -> impl Future<Output = Result<F::Output, Elapsed>> {
    timeout_at(Instant::now().saturating_add(limit), future)
}

/// Runs `future` until `deadline` at the latest.
#[track_caller]
pub fn timeout_at<F: IntoFuture>(
    deadline: Instant,
    future: F,
) -> impl Future<Output = Result<F::Output, Elapsed>> {
    let (mut expiry, future) = (sleep_until(deadline), future.into_future());
    async move {
        let mut future = pin!(future);
        poll_fn(|context| match future.as_mut().poll(context) {
            Poll::Ready(output) => Poll::Ready(Ok(output)),
            Poll::Pending => Pin::new(&mut expiry)
                .poll(context)
                .map(|()| Err(Elapsed(()))),
        })
        .await
    }
}

impl Sleep {
    /// When it completes.
    pub fn deadline(&self) -> Instant {
        self.deadline
    }

    /// Whether that moment has come.
    pub fn is_elapsed(&self) -> bool {
        Instant::now() >= self.deadline
    }

    /// Moves the deadline.
    pub fn reset(mut self: Pin<&mut Self>, deadline: Instant) {
        let has_fired = self.is_elapsed();
        let left = deadline - Instant::now();
        self.deadline = deadline;
        #[cfg(feature = "tokio")]
        if let Some(real) = &mut self.real {
            real.as_mut().reset(tokio::time::sleep(left).deadline());
        }
        // A timer that has fired has used up its waker.
        let Some((_, waker)) = self.timer.take().filter(|_| !has_fired) else {
            return;
        };
        if left.is_zero() {
            waker.wake();
        } else {
            self.timer = Timer::set(left, &waker, self.site).map(|timer| (timer, waker));
        }
    }
}

impl Future for Sleep {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let left = self.deadline - Instant::now();
        if left.is_zero() {
            self.timer = None;
            return Poll::Ready(());
        }
        #[cfg(feature = "tokio")]
        if crate::tokio::in_real_runtime() {
            let timer = || Box::pin(tokio::time::sleep(left));
            return self.real.get_or_insert_with(timer).as_mut().poll(context);
        }
        if !self
            .timer
            .as_ref()
            .is_some_and(|(_, waker)| waker.will_wake(context.waker()))
        {
            let timer = Timer::set(left, context.waker(), self.site);
            self.timer = Some((
                timer.unwrap_or_else(|| crate::task::outside("racelaw::time::sleep")),
                context.waker().clone(),
            ));
        }
        Poll::Pending
    }
}
