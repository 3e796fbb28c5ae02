//! `Notify`.

use std::panic::Location;
use std::pin::Pin;
use std::task::{Context, Poll};

use racelaw_engine::ops::{Noun, OpKind};

use super::point::{Handle, Point, forward};

/// As [`tokio::sync::Notify`].
#[derive(Debug)]
pub struct Notify {
    point: Point,
    real: tokio::sync::Notify,
}

/// As [`tokio::sync::futures::Notified`].
#[derive(Debug)]
#[must_use = "a future does nothing unless it is awaited"]
pub struct Notified<'a> {
    point: Handle<&'a Point>,
    real: Pin<Box<tokio::sync::futures::Notified<'a>>>,
}

impl Notify {
    /// Makes one with no permit.
    #[track_caller]
    pub const fn new() -> Self {
        Self {
            point: Point::new(Noun::Condvar),
            real: tokio::sync::Notify::const_new(),
        }
    }

    /// The same as [`new`](Self::new).
    #[track_caller]
    pub const fn const_new() -> Self {
        Self::new()
    }

    /// Waits for a permit, or for any `notify_waiters` after this call.
    #[track_caller]
    pub fn notified(&self) -> Notified<'_> {
        Notified {
            real: Box::pin(self.point.look("notified", || self.real.notified())),
            point: Handle::new(&self.point, None, Location::caller()),
        }
    }

    forward! {
        call fn notify_one(&self) -> ();
        call fn notify_last(&self) -> ();
        call fn notify_waiters(&self) -> ();
    }
}

impl Default for Notify {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl Notified<'_> {
    /// Joins the waiters without being polled. Says whether it has been notified already.
    #[track_caller]
    pub fn enable(self: Pin<&mut Self>) -> bool {
        let Self { point, real } = self.get_mut();
        let notified = point.call("enable", || real.as_mut().enable());
        point.on_drop = (!notified).then_some(OpKind::Withdraw);
        notified
    }
}

impl Future for Notified<'_> {
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let Self { point, real } = self.get_mut();
        let result = point.poll("notified", point.site, || real.as_mut().poll(context));
        point.on_drop = result.is_pending().then_some(OpKind::Withdraw);
        result
    }
}
