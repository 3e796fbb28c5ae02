//! Async tasks. Each runs on a stack of its own, so it can be preempted at any step
//! and not only at an `await`. These functions work only inside a simulation.

mod executor;
mod join;

use std::future::poll_fn;
use std::pin::pin;
pub use std::task::{Context, Poll, RawWaker, RawWakerVTable, Wake, Waker, ready};

pub use executor::block_on;
#[cfg(feature = "tokio")]
pub(crate) use join::start;
pub use join::{AbortHandle, JoinError, JoinHandle, spawn, spawn_local, spawn_named};
use racelaw_engine::ops;

#[track_caller]
pub(crate) fn outside(what: &str) -> ! {
    panic!(
        "`{what}` works only inside a simulation; run this code under `racelaw::check` or in a law"
    )
}

/// Lets other tasks run.
pub async fn yield_now() {
    let mut yielded = false;
    poll_fn(|context| {
        if std::mem::replace(&mut yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// Runs `future`, but lets the search drop it unfinished: before it starts, and at each
/// of its awaits, both on arriving there and on being woken. Gives `None` if it was dropped.
#[track_caller]
pub fn drop_at_any_await<F: IntoFuture>(future: F) -> impl Future<Output = Option<F::Output>> {
    let (future, site) = (future.into_future(), std::panic::Location::caller());
    let dropped = move || {
        let dropped = ops::choose_at(2, site) == 1;
        if dropped {
            ops::note(|| "drops the future".into());
        }
        dropped
    };
    async move {
        let mut future = pin!(future);
        poll_fn(|context| {
            if dropped() {
                return Poll::Ready(None);
            }
            match future.as_mut().poll(context) {
                Poll::Pending if dropped() => Poll::Ready(None),
                progress => progress.map(Some),
            }
        })
        .await
    }
}
