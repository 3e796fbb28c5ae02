//! Waiting for a call that someone else is working on.
//!
//! Invariant: a promise is kept once, and everyone who waits gets that outcome.
//! A waiter that gives up leaves nothing behind.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use episode_kernel::Json;
use racelaw_seams::{Lock, Locks, Monitor};

use crate::Refusal;

/// The tool's output, or why there is none.
pub type Outcome = Result<Arc<Json>, Refusal>;

#[derive(Default)]
struct Waiting {
    outcome: Option<Outcome>,
    wakers: BTreeMap<u64, Waker>,
    seats: u64,
}

pub(crate) struct Promise<R: Locks>(R::Monitor<Waiting>);

impl<R: Locks> Promise<R> {
    pub fn new() -> Arc<Self> {
        Arc::new(Self(R::monitor("outcome", Waiting::default())))
    }

    pub fn keep(&self, outcome: Outcome) {
        let mut waiting = self.0.lock();
        waiting.outcome = Some(outcome);
        let wakers = std::mem::take(&mut waiting.wakers);
        self.0.notify_all();
        drop(waiting);
        wakers.into_values().for_each(Waker::wake);
    }
}

/// The outcome of work in flight. A thread can [`wait`](Self::wait) for it, and a task can await it.
pub struct Pending<R: Locks> {
    promise: Arc<Promise<R>>,
    seat: Option<u64>,
}

impl<R: Locks> Pending<R> {
    pub(crate) fn new(promise: Arc<Promise<R>>) -> Self {
        Self {
            promise,
            seat: None,
        }
    }

    /// Blocks until the work ends.
    pub fn wait(self) -> Outcome {
        let monitor = &self.promise.0;
        let mut waiting = monitor.lock();
        loop {
            match &waiting.outcome {
                Some(outcome) => return outcome.clone(),
                None => waiting = monitor.wait(waiting),
            }
        }
    }
}

impl<R: Locks> Future for Pending<R> {
    type Output = Outcome;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Outcome> {
        let Self { promise, seat } = self.get_mut();
        let mut waiting = promise.0.lock();
        if let Some(outcome) = &waiting.outcome {
            *seat = None;
            return Poll::Ready(outcome.clone());
        }
        waiting.seats += 1;
        let seat = *seat.get_or_insert(waiting.seats);
        waiting.wakers.insert(seat, context.waker().clone());
        Poll::Pending
    }
}

impl<R: Locks> Drop for Pending<R> {
    fn drop(&mut self) {
        if let Some(seat) = self.seat {
            self.promise.0.lock().wakers.remove(&seat);
        }
    }
}
