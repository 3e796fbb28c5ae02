//! Time limits.
//!
//! Invariant: an answer that is in wins over a bound that has run out.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use racelaw_seams::Timers;

use crate::{Cause, Fault};

/// How long the client waits for the plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    /// The limit of each open, each proof and each send. The default is 60 s.
    pub step: Duration,
    /// The limit of each DELETE. The default is 5 s.
    pub teardown: Duration,
}

impl Default for Bounds {
    fn default() -> Self {
        Self {
            step: Duration::from_secs(60),
            teardown: Duration::from_secs(5),
        }
    }
}

/// Runs `request` for at most `limit`, counted from the first poll.
pub(crate) async fn within<R: Timers, A>(
    limit: Duration,
    request: impl Future<Output = Result<A, Fault>>,
) -> Result<A, Fault> {
    let deadline = R::now().saturating_add(limit);
    let mut request = pin!(request);
    // An async block sets no timer until it is polled, so a prompt answer costs none.
    let mut expiry = pin!(async move { R::sleep_until(deadline).await });
    poll_fn(|context| match request.as_mut().poll(context) {
        Poll::Ready(answer) => Poll::Ready(answer),
        Poll::Pending => {
            let expired = expiry.as_mut().poll(context);
            expired.map(|()| Err(Cause::Timeout.into()))
        }
    })
    .await
}
