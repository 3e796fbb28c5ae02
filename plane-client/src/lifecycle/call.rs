//! How a call gets on a session, and off it.
//!
//! Invariant: a call has one recovery to spend, so it waits on at most one acquisition and boards
//! at most twice, both times in the epoch that it began in. A fault clears the slot only if the
//! slot still holds the session that faulted.
//!
//! A function here that returns `None` is not ready, and is asked again when the caller is woken.

use std::sync::Arc;

use super::session::{Phase, Session};
use super::state::{Caller, Epoch, Generation, Slot, State};
use crate::{Error, Refusal, Seams, Transport};

/// How far one call has come.
#[derive(Default)]
pub(crate) struct Call {
    epoch: Option<Epoch>,
    /// The acquisition that it is waiting on.
    attempt: Option<Generation>,
    lost_session: bool,
    recovery_spent: bool,
}

/// A session to send on, or why there is none.
type Boarded<T> = Result<Arc<<T as Transport>::Session>, Error>;

impl Call {
    /// Records that the plane did not know the session that the call was sent on.
    pub fn lose_session(&mut self) {
        self.lost_session = true;
    }
}

impl<R: Seams, T: Transport> State<R, T> {
    /// Makes the caller a rider of a proven session.
    pub fn board(&mut self, caller: &mut Caller, call: &mut Call) -> Option<Boarded<T>> {
        if call.epoch.is_none() {
            if self.expected.is_none() {
                return Some(Err(Refusal::NotInitialized.into()));
            }
            self.resume_parked(caller);
        }
        let epoch = *call.epoch.get_or_insert(self.epoch);
        if let Some(attempt) = call.attempt {
            let outcome = self.outcome(caller, epoch, attempt)?;
            call.attempt = None;
            return Some(self.board_acquired(caller, attempt, outcome));
        }
        self.drain(caller)?;
        if epoch != self.epoch {
            return Some(Err(Refusal::Closed.into()));
        }
        if call.recovery_spent {
            return Some(Err(Refusal::SessionLost.into()));
        }
        let attempt = match self.slot {
            Slot::Live(live) => {
                call.recovery_spent = call.lost_session;
                return Some(Ok(self.ride(caller, live)));
            }
            Slot::Acquiring(attempt) => attempt,
            Slot::Vacant => self.acquire(),
        };
        call.recovery_spent = true;
        call.attempt = Some(attempt);
        self.watch(caller, attempt);
        None
    }

    fn board_acquired(
        &mut self,
        caller: &mut Caller,
        attempt: Generation,
        outcome: Result<(), Refusal>,
    ) -> Boarded<T> {
        match outcome {
            Ok(()) if self.slot == Slot::Live(attempt) => Ok(self.ride(caller, attempt)),
            Ok(()) => Err(Refusal::SessionLost.into()),
            Err(Refusal::Closed) => Err(Refusal::Closed.into()),
            Err(refusal) => Err(Error::while_recovering(refusal)),
        }
    }

    fn ride(&mut self, caller: &mut Caller, generation: Generation) -> Arc<T::Session> {
        caller.riding = Some(generation);
        let session = self.session(generation);
        session.riders.insert(caller.ticket, caller.waker.clone());
        session.handle()
    }

    /// Has the caller finish the teardowns whose waiters were all dropped. An acquisition that was
    /// left in the same way is joined as usual, unless it has failed or outlived its bound.
    fn resume_parked(&mut self, caller: &mut Caller) {
        for generation in self.select(Session::is_parked) {
            if self.slot == Slot::Acquiring(generation) {
                let attempt = self.session(generation);
                if attempt.verdict.is_none() && R::now() < attempt.deadline {
                    continue;
                }
                self.slot = Slot::Vacant;
                self.condemn(generation);
            }
            self.watch(caller, generation);
        }
    }

    /// Ends the caller's ride, and retires the session if it `faulted`. The last rider of a
    /// retired session is not ready until that session is gone.
    pub fn alight(&mut self, caller: &mut Caller, faulted: bool) -> Option<()> {
        if let Some(ridden) = caller.riding.take() {
            if faulted && self.slot == Slot::Live(ridden) {
                self.slot = Slot::Vacant;
            }
            if self.leave(caller, ridden) {
                self.watch(caller, ridden);
            }
        }
        self.drain(caller)
    }

    /// Takes the caller off a session, and says whether that began its teardown.
    pub(super) fn leave(&mut self, caller: &Caller, ridden: Generation) -> bool {
        let retired = self.slot != Slot::Live(ridden);
        let Some(session) = self.sessions.get_mut(&ridden) else {
            return false;
        };
        session.riders.remove(&caller.ticket);
        let last = retired && session.phase == Phase::Serving && session.riders.is_empty();
        if last {
            self.tear_down(ridden);
        }
        last
    }

    /// Whether a close has taken the caller off the session that it boarded.
    pub(super) fn is_cut_off(&mut self, caller: &Caller) -> bool {
        let session = caller
            .riding
            .and_then(|ridden| self.sessions.get_mut(&ridden));
        let seat = session.and_then(|session| session.riders.get_mut(&caller.ticket));
        seat.map(|waker| waker.clone_from(&caller.waker)).is_none()
    }
}
