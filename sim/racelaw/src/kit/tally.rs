//! The count of entries behind a gate, a counter and a rendezvous.
//!
//! Invariant: every reading and change goes through one seam lock, so a proof sees
//! each order of them. A call that need not wait takes that lock once, and
//! notifies only if someone is waiting, because orders multiply with steps.

use std::future::poll_fn;
use std::mem;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Poll, Waker};

use racelaw_seams::{Lock, Locks, Monitor};

use super::expect::mismatch;
use super::observe;

#[derive(Default)]
pub(super) struct State {
    pub entries: usize,
    /// A gate has held a task.
    pub held: bool,
    /// A gate has been opened.
    pub open: bool,
    blocked: usize,
    wakers: Vec<Waker>,
}

pub(super) type Guard<'a, R> = <<R as Locks>::Monitor<State> as Lock<State>>::Guard<'a>;

pub(super) struct Tally<R: Locks> {
    pub name: &'static str,
    state: R::Monitor<State>,
    /// The entries again, for the report: a destructor should take no step.
    total: AtomicUsize,
}

impl<R: Locks> Tally<R> {
    #[track_caller]
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            state: R::monitor(name, State::default()),
            total: AtomicUsize::new(0),
        }
    }

    #[track_caller]
    pub fn lock(&self) -> Guard<'_, R> {
        self.state.lock()
    }

    /// Counts an entry, and returns its number.
    pub fn enter(&self, state: &mut State) -> usize {
        state.entries += 1;
        self.total.store(state.entries, Ordering::Relaxed);
        state.entries
    }

    /// Lets every waiter look at the state again.
    #[track_caller]
    pub fn changed(&self, state: &mut State) {
        if state.blocked > 0 {
            self.state.notify_all();
        }
        for waker in mem::take(&mut state.wakers) {
            waker.wake();
        }
    }

    #[track_caller]
    pub fn wait_until<'a>(&'a self, mut state: Guard<'a, R>, ready: impl Fn(&State) -> bool) {
        while !ready(&state) {
            state.blocked += 1;
            state = self.state.wait(state);
            state.blocked -= 1;
        }
    }

    pub async fn until(&self, ready: impl Fn(&State) -> bool) {
        poll_fn(|context| {
            let mut state = self.lock();
            if ready(&state) {
                return Poll::Ready(());
            }
            state.wakers.push(context.waker().clone());
            Poll::Pending
        })
        .await;
    }

    #[track_caller]
    pub fn entries(&self) -> usize {
        let state = self.lock();
        let (name, entries) = (self.name, state.entries);
        crate::note(|| format!("counts the entries of \"{name}\": {entries}"));
        entries
    }

    #[track_caller]
    pub fn expect_entries(&self, expected: usize) {
        let observed = self.entries();
        if observed != expected {
            let happened = match observed {
                0 => "never entered".to_owned(),
                1 => "entered once".to_owned(),
                2 => "entered twice".to_owned(),
                _ => format!("entered {observed} times"),
            };
            let name = self.name;
            mismatch(
                format_args!("the {name} work was {happened}"),
                &expected,
                &observed,
            );
        }
    }
}

impl<R: Locks> Drop for Tally<R> {
    fn drop(&mut self) {
        observe::count(self.name, *self.total.get_mut() as u64);
    }
}
