//! The two ends of an epoch: the close barrier, and the arming that `init` does behind it.
//!
//! Invariant: a closer waits for every session that existed when it was first polled, whoever
//! began that session's teardown. Among overlapping `init`s and `close`s the latest prevails.
//!
//! A function here that returns `None` is not ready, and is asked again when the caller is woken.

use super::state::{Caller, Epoch, Generation, Slot, State};
use crate::{Identity, Refusal, Seams, Transport};

impl<R: Seams, T: Transport> State<R, T> {
    /// Ends the epoch when it is first asked, and keeps the next one's number in `barrier`.
    /// Ready, with that number, once the old sessions are gone.
    pub fn close(&mut self, caller: &mut Caller, barrier: &mut Option<Epoch>) -> Option<Epoch> {
        let next = *barrier.get_or_insert_with(|| self.end_epoch(caller));
        self.drain(caller)?;
        Some(next)
    }

    fn end_epoch(&mut self, caller: &mut Caller) -> Epoch {
        self.epoch = Epoch(self.epoch.0 + 1);
        self.expected = None;
        self.slot = Slot::Vacant;
        for generation in self.select(|session| !session.is_gone()) {
            self.condemn(generation);
            self.watch(caller, generation);
        }
        self.epoch
    }

    /// Opens `epoch` to calls and starts its first acquisition, unless it has been overtaken.
    pub fn arm(
        &mut self,
        caller: &mut Caller,
        epoch: Epoch,
        expected: &Identity,
    ) -> Result<Generation, Refusal> {
        if self.epoch != epoch {
            return Err(Refusal::Closed);
        }
        self.expected = Some(expected.clone());
        let attempt = self.acquire();
        self.watch(caller, attempt);
        Ok(attempt)
    }

    /// The outcome of an acquisition that the caller watches, and that began in `epoch`.
    pub fn outcome(
        &mut self,
        caller: &mut Caller,
        epoch: Epoch,
        attempt: Generation,
    ) -> Option<Result<(), Refusal>> {
        let session = self.session(attempt);
        if !session.is_decided() {
            return None;
        }
        let verdict = session.verdict.clone();
        self.stop_watching(caller);
        let verdict = verdict.filter(|_| self.epoch == epoch);
        Some(verdict.unwrap_or(Err(Refusal::Closed)))
    }
}
