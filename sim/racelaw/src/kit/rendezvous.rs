//! A barrier for one meeting.
//!
//! Invariant: a law whose rendezvous never met in any schedule is inconclusive.

use std::sync::Arc;

use racelaw_seams::Locks;

use super::observe;
use super::tally::{State, Tally};
use crate::Sim;

/// A place that several tasks must reach together. Planted inside some work, it
/// turns a lock that is held across that work into a deadlock.
pub struct Rendezvous<R: Locks = Sim> {
    tally: Arc<Tally<R>>,
    parties: usize,
    met: &'static str,
}

impl<R: Locks> Rendezvous<R> {
    /// A meeting of `parties` tasks. Traces and reports call it `name`.
    #[track_caller]
    pub fn new(name: &'static str, parties: usize) -> Self {
        let met = observe::label("every party arrives at", name);
        observe::sometimes(met, false);
        let tally = Arc::new(Tally::new(name));
        Self {
            tally,
            parties,
            met,
        }
    }

    /// Waits until every party has arrived. Later arrivals pass.
    #[track_caller]
    pub fn meet(&self) {
        let mut state = self.tally.lock();
        self.arrive(&mut state);
        self.tally
            .wait_until(state, |state| state.entries >= self.parties);
    }

    /// As [`meet`](Self::meet), for an async task.
    pub async fn meet_async(&self) {
        if !self.arrive(&mut self.tally.lock()) {
            self.tally
                .until(|state| state.entries >= self.parties)
                .await;
        }
    }

    /// Counts an arrival, and says whether the meeting is complete.
    #[track_caller]
    fn arrive(&self, state: &mut State) -> bool {
        let (name, parties) = (self.tally.name, self.parties);
        let arrival = self.tally.enter(state);
        crate::note(|| format!("arrives at \"{name}\" ({arrival} of {parties})"));
        let complete = arrival >= parties;
        if complete {
            observe::sometimes(self.met, true);
            self.tally.changed(state);
        }
        complete
    }

    /// The arrivals so far.
    #[track_caller]
    pub fn entries(&self) -> usize {
        self.tally.entries()
    }

    /// Fails unless there have been exactly `n` arrivals.
    #[track_caller]
    pub fn expect_entries(&self, n: usize) {
        self.tally.expect_entries(n);
    }
}

impl<R: Locks> Clone for Rendezvous<R> {
    fn clone(&self) -> Self {
        Self {
            tally: self.tally.clone(),
            ..*self
        }
    }
}
