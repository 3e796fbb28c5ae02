//! A place in the work where a law holds one task while another arrives.
//!
//! Invariant: a law whose gate held no task in any schedule is inconclusive, since
//! the race that it meant to force never happened.

use std::ops::RangeInclusive;
use std::sync::Arc;

use racelaw_seams::Locks;

use super::observe;
use super::tally::{State, Tally};
use crate::Sim;

/// Counts the tasks that enter some work, and holds chosen ones until it is opened.
///
/// ```
/// use racelaw::{Gate, thread};
///
/// racelaw::check(|| {
///     let scoring = <Gate>::holding_first("scoring");
///     let first = thread::spawn({
///         let scoring = scoring.clone();
///         move || scoring.enter()
///     });
///     scoring.wait_until_held();
///     assert_eq!(scoring.enter(), 2);
///     scoring.open();
///     first.join().unwrap();
///     scoring.expect_entries(2);
/// });
/// ```
pub struct Gate<R: Locks = Sim> {
    tally: Arc<Tally<R>>,
    /// The numbers of the entries that it holds.
    holds: RangeInclusive<usize>,
    reached: &'static str,
}

impl<R: Locks> Gate<R> {
    /// Holds the first arrival and lets later ones through, so that work done twice
    /// fails on the count and does not hang.
    #[track_caller]
    pub fn holding_first(name: &'static str) -> Self {
        Self::holding_nth(name, 1)
    }

    /// Holds only the `n`th arrival, counting from 1.
    #[track_caller]
    pub fn holding_nth(name: &'static str, n: usize) -> Self {
        assert!(n > 0, "a gate counts its arrivals from 1");
        Self::holding(name, n..=n)
    }

    /// Holds every arrival.
    #[track_caller]
    pub fn holding_all(name: &'static str) -> Self {
        Self::holding(name, 1..=usize::MAX)
    }

    #[track_caller]
    fn holding(name: &'static str, holds: RangeInclusive<usize>) -> Self {
        let reached = observe::label("a task is held at the gate", name);
        observe::sometimes(reached, false);
        let tally = Arc::new(Tally::new(name));
        Self {
            tally,
            holds,
            reached,
        }
    }

    /// Counts an entry, waits if the gate holds it, and returns the entry's number.
    #[track_caller]
    pub fn enter(&self) -> usize {
        let mut state = self.tally.lock();
        let (entry, held) = self.arrive(&mut state);
        self.tally.wait_until(state, |state| !held || state.open);
        entry
    }

    /// As [`enter`](Self::enter), for an async task.
    pub async fn enter_async(&self) -> usize {
        let (entry, held) = self.arrive(&mut self.tally.lock());
        if held {
            self.tally.until(|state| state.open).await;
        }
        entry
    }

    #[track_caller]
    fn arrive(&self, state: &mut State) -> (usize, bool) {
        let entry = self.tally.enter(state);
        let held = self.holds.contains(&entry) && !state.open;
        state.held |= held;
        observe::sometimes(self.reached, held);
        let (name, fate) = (self.tally.name, if held { " and is held" } else { "" });
        crate::note(|| format!("enters \"{name}\" (entry {entry}){fate}"));
        self.tally.changed(state);
        (entry, held)
    }

    /// Waits until the gate has held a task.
    #[track_caller]
    pub fn wait_until_held(&self) {
        self.tally.wait_until(self.tally.lock(), |state| state.held);
    }

    /// As [`wait_until_held`](Self::wait_until_held), for an async task.
    pub async fn until_held(&self) {
        self.tally.until(|state| state.held).await;
    }

    /// Waits until `n` tasks have entered.
    #[track_caller]
    pub fn wait_for_entries(&self, n: usize) {
        self.tally
            .wait_until(self.tally.lock(), |state| state.entries >= n);
    }

    /// As [`wait_for_entries`](Self::wait_for_entries), for an async task.
    pub async fn until_entries(&self, n: usize) {
        self.tally.until(|state| state.entries >= n).await;
    }

    /// Releases the held tasks, and holds no more.
    #[track_caller]
    pub fn open(&self) {
        let mut state = self.tally.lock();
        state.open = true;
        let name = self.tally.name;
        crate::note(|| format!("opens \"{name}\""));
        self.tally.changed(&mut state);
    }

    /// The entries so far.
    #[track_caller]
    pub fn entries(&self) -> usize {
        self.tally.entries()
    }

    /// Fails unless there have been exactly `n` entries.
    #[track_caller]
    pub fn expect_entries(&self, n: usize) {
        self.tally.expect_entries(n);
    }
}

impl<R: Locks> Clone for Gate<R> {
    fn clone(&self) -> Self {
        Self {
            tally: self.tally.clone(),
            holds: self.holds.clone(),
            reached: self.reached,
        }
    }
}
