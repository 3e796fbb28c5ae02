//! tokio-util's `CancellationToken`.
//!
//! Invariant: all the tokens of a tree share one point, since cancelling one reaches others.

use std::future::poll_fn;
use std::hash::{Hash, Hasher};
use std::panic::Location;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::Poll;

use racelaw_engine::ops::Noun;

use super::point::{Point, forward};

/// As [`tokio_util::sync::CancellationToken`].
#[derive(Clone, Debug)]
pub struct CancellationToken {
    point: Arc<Point>,
    real: tokio_util::sync::CancellationToken,
}

/// The future of [`CancellationToken::cancelled`].
pub type WaitForCancellationFuture<'a> = Pin<Box<dyn Future<Output = ()> + Send + Sync + 'a>>;
/// The future of [`CancellationToken::cancelled_owned`].
pub type WaitForCancellationFutureOwned = WaitForCancellationFuture<'static>;

/// Cancels its token when it is dropped.
#[derive(Debug)]
pub struct DropGuard(Option<CancellationToken>);

impl CancellationToken {
    /// A token that has not been cancelled.
    #[track_caller]
    pub fn new() -> Self {
        Self {
            point: Arc::new(Point::new(Noun::Condvar)),
            real: tokio_util::sync::CancellationToken::new(),
        }
    }

    /// A token that is cancelled when this one is, and can be cancelled alone.
    ///
    /// It ends up the same whether it is made before or after a `cancel`, so this is no step.
    pub fn child_token(&self) -> Self {
        Self {
            point: self.point.clone(),
            real: self.real.child_token(),
        }
    }

    /// Waits until the token is cancelled.
    #[track_caller]
    pub fn cancelled(&self) -> WaitForCancellationFuture<'_> {
        Box::pin(self.point.wait("cancelled", self.real.cancelled()))
    }

    /// The same, with a future that owns the token.
    #[track_caller]
    pub fn cancelled_owned(self) -> WaitForCancellationFutureOwned {
        let (Self { point, real }, site) = (self, Location::caller());
        Box::pin(async move { point.wait_at("cancelled", site, real.cancelled()).await })
    }

    /// Runs `future`, and drops it if the token is cancelled first.
    pub async fn run_until_cancelled<F: Future>(&self, future: F) -> Option<F::Output> {
        if self.is_cancelled() {
            return None;
        }
        let (mut future, mut cancelled) = (pin!(future), self.cancelled());
        poll_fn(|context| match future.as_mut().poll(context) {
            Poll::Pending => cancelled.as_mut().poll(context).map(|()| None),
            done => done.map(Some),
        })
        .await
    }

    /// The same, with a future that owns the token.
    pub async fn run_until_cancelled_owned<F: Future>(self, future: F) -> Option<F::Output> {
        self.run_until_cancelled(future).await
    }

    /// A guard that cancels the token unless it is disarmed.
    pub fn drop_guard(self) -> DropGuard {
        DropGuard(Some(self))
    }

    forward! {
        call fn cancel(&self) -> ();
        look fn is_cancelled(&self) -> bool;
    }
}

impl Default for CancellationToken {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl PartialEq for CancellationToken {
    fn eq(&self, other: &Self) -> bool {
        self.real == other.real
    }
}

impl Eq for CancellationToken {}

impl Hash for CancellationToken {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.real.hash(hasher);
    }
}

impl DropGuard {
    /// Gives the token back, uncancelled.
    pub fn disarm(mut self) -> CancellationToken {
        self.0.take().expect("a guard has its token until it ends")
    }
}

impl Drop for DropGuard {
    fn drop(&mut self) {
        if let Some(token) = &self.0 {
            token.cancel();
        }
    }
}
