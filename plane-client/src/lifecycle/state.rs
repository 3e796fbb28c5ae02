//! The state that all callers share, and what happens when a step ends.
//!
//! Invariant: every session is in `sessions` from the locked step that starts its open until its
//! DELETE has ended. It enters `Deleting` once, and the slot is `Live` only with a session that
//! was proven in the current epoch.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::{Poll, Waker};

use super::audience::Ticket;
use super::session::{Phase, Session};
use super::step::{Dialer, Ended, Step};
use crate::{Identity, Refusal, Seams, Transport};

/// One life of the client, from an `init` to the next `init` or `close`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Epoch(pub(super) u64);

/// A session's number. It is never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Generation(u64);

/// The session that new calls go to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slot {
    Vacant,
    Acquiring(Generation),
    Live(Generation),
}

/// What one operation holds in the state. It gives all of it up if it is dropped.
pub(crate) struct Caller {
    pub(super) ticket: Ticket,
    pub(super) waker: Waker,
    pub(super) watching: Vec<Generation>,
    pub(super) riding: Option<Generation>,
}

/// What must wait until the lock is released, since it runs code that is not ours.
#[derive(Default)]
pub(super) struct Deferred {
    pub wakers: Vec<Waker>,
    pub abandoned: Vec<Step>,
}

pub(crate) struct State<R, T: Transport> {
    pub(super) dialer: Arc<Dialer<R, T>>,
    pub(super) epoch: Epoch,
    /// `None` while the client is new, closing or closed.
    pub(super) expected: Option<Identity>,
    pub(super) slot: Slot,
    pub(super) sessions: BTreeMap<Generation, Session<T::Session>>,
    pub(super) deferred: Deferred,
    generations: u64,
    tickets: u64,
}

impl<R: Seams, T: Transport> State<R, T> {
    pub fn new(dialer: Arc<Dialer<R, T>>) -> Self {
        Self {
            dialer,
            epoch: Epoch(0),
            expected: None,
            slot: Slot::Vacant,
            sessions: BTreeMap::new(),
            deferred: Deferred::default(),
            generations: 0,
            tickets: 0,
        }
    }

    pub(super) fn admit(&mut self, waker: Waker) -> Caller {
        self.tickets += 1;
        Caller {
            ticket: Ticket(self.tickets),
            waker,
            watching: Vec::new(),
            riding: None,
        }
    }

    pub(super) fn session(&mut self, generation: Generation) -> &mut Session<T::Session> {
        let session = self.sessions.get_mut(&generation);
        session.expect("a session is kept while it is in the slot, is watched or has a step")
    }

    /// Starts an acquisition.
    pub(super) fn acquire(&mut self) -> Generation {
        self.generations += 1;
        let attempt = Generation(self.generations);
        let deadline = R::now().saturating_add(self.dialer.bounds.step);
        let session = Session::opening(|handle| self.dialer.clone().open(handle), deadline);
        self.sessions.insert(attempt, session);
        self.slot = Slot::Acquiring(attempt);
        attempt
    }

    /// Starts the session's DELETE, and abandons its proof if it has one.
    pub(super) fn tear_down(&mut self, generation: Generation) {
        let handle = self.session(generation).handle();
        let delete = self.dialer.clone().delete(handle);
        let proof = self.session(generation).begin(Phase::Deleting, delete);
        self.deferred.abandoned.extend(proof);
    }

    /// Sends a session that has left the slot towards its DELETE, whatever it is doing.
    pub(super) fn condemn(&mut self, generation: Generation) {
        let session = self.session(generation);
        match session.phase {
            Phase::Serving => {
                let riders = std::mem::take(&mut session.riders);
                self.deferred.wakers.extend(riders.into_values());
                self.tear_down(generation);
            }
            Phase::Proving if session.step.is_some() => self.tear_down(generation),
            // Only the open's answer reveals the session id, so it may finish. `take_back` sees to
            // that, and to a proof that is being polled right now.
            Phase::Opening | Phase::Proving | Phase::Deleting | Phase::Gone => {}
        }
    }

    /// Takes back a borrowed step, with what polling it gave.
    pub(super) fn take_back(
        &mut self,
        caller: &Caller,
        generation: Generation,
        step: Step,
        polled: Poll<Ended>,
    ) {
        let wanted = self.slot == Slot::Acquiring(generation);
        match polled {
            Poll::Pending => {
                self.session(generation).step = Some(step);
                if !wanted {
                    self.condemn(generation);
                }
            }
            Poll::Ready(Ended::Open(opened)) => match opened {
                Ok(()) if wanted => self.start_proof(generation),
                Ok(()) => self.tear_down(generation),
                Err(refusal) => self.refuse(generation, refusal),
            },
            Poll::Ready(Ended::Proof(proven)) => match proven {
                Ok(()) if wanted => self.enter_service(caller, generation),
                Ok(()) => self.tear_down(generation),
                Err(refusal) => self.refuse(generation, refusal),
            },
            Poll::Ready(Ended::Delete) => {
                if wanted {
                    self.slot = Slot::Vacant;
                }
                self.settle(caller, generation, Phase::Gone);
            }
        }
    }

    fn start_proof(&mut self, generation: Generation) {
        let expected = self.expected.clone();
        let expected = expected.expect("the slot is vacant while nobody is expected");
        let handle = self.session(generation).handle();
        let proof = self.dialer.clone().prove(handle, expected);
        let deadline = R::now().saturating_add(self.dialer.bounds.step);
        self.session(generation).deadline = deadline;
        self.session(generation).begin(Phase::Proving, proof);
    }

    fn enter_service(&mut self, caller: &Caller, generation: Generation) {
        self.slot = Slot::Live(generation);
        self.session(generation).verdict = Some(Ok(()));
        self.settle(caller, generation, Phase::Serving);
    }

    fn refuse(&mut self, generation: Generation, refusal: Refusal) {
        self.session(generation).verdict = Some(Err(refusal));
        self.tear_down(generation);
    }

    /// Moves to a phase that has no step, and wakes those who waited for that.
    fn settle(&mut self, caller: &Caller, generation: Generation, phase: Phase) {
        let session = self.session(generation);
        session.phase = phase;
        let audience = std::mem::take(&mut session.audience);
        self.deferred.wakers.extend(audience.others(caller.ticket));
    }

    /// Makes the caller one of those who drive the session's steps.
    pub(super) fn watch(&mut self, caller: &mut Caller, generation: Generation) {
        if !caller.watching.contains(&generation) {
            caller.watching.push(generation);
            let session = self.session(generation);
            session.watchers += 1;
            session.due = true;
            session.audience.join(caller.ticket, caller.waker.clone());
        }
    }

    pub(super) fn stop_watching(&mut self, caller: &mut Caller) {
        for generation in std::mem::take(&mut caller.watching) {
            let session = self.session(generation);
            session.watchers -= 1;
            if session.watchers == 0 && session.is_gone() {
                self.sessions.remove(&generation);
            }
        }
    }

    /// Ready once every session that the caller watches is gone.
    pub(super) fn drain(&mut self, caller: &mut Caller) -> Option<()> {
        let mut watched = caller.watching.iter();
        let drained = watched.all(|generation| self.sessions[generation].is_gone());
        drained.then(|| self.stop_watching(caller))
    }

    /// The sessions for which `pick` holds.
    pub(super) fn select(&self, pick: impl Fn(&Session<T::Session>) -> bool) -> Vec<Generation> {
        let picked = self.sessions.iter().filter(|(_, session)| pick(session));
        picked.map(|(&generation, _)| generation).collect()
    }
}
