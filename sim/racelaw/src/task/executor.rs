//! Polling a future on the running task.

use std::panic::Location;
use std::pin::pin;
use std::task::{Context, Poll};

use racelaw_engine::ops::{self, Site};

/// Runs a future to its end on the calling thread.
#[track_caller]
pub fn block_on<F: IntoFuture>(future: F) -> F::Output {
    drive(future.into_future(), || false, Location::caller()).expect("nothing can abort `block_on`")
}

/// Polls `future` until it completes, or until `aborted` is true before a poll.
#[track_caller]
pub(super) fn drive<F: Future>(
    future: F,
    aborted: impl Fn() -> bool,
    site: Site,
) -> Option<F::Output> {
    let Some(task) = ops::current_task() else {
        super::outside("racelaw::task::block_on")
    };
    let (waker, mut future) = (ops::waker(task), pin!(future));
    while !aborted() {
        ops::poll_step(site);
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return Some(output);
        }
        ops::await_wake(site);
    }
    None
}
