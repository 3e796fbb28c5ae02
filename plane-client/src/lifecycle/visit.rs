//! One operation's dealings with the shared state.
//!
//! Invariant: the lock is held only to decide. Steps are polled, woken and dropped with it
//! released, and a borrowed step is back in the state before the operation yields or unwinds.

use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use racelaw_seams::Lock;

use super::state::{Caller, Generation, State};
use super::step::{Ended, Step};
use crate::{Cause, Fault, Seams, Transport};

/// An `init`, a call or a `close` in progress.
pub(crate) struct Visit<'a, R: Seams, T: Transport> {
    state: &'a R::Lock<State<R, T>>,
    /// Present from the first poll.
    caller: Option<Caller>,
    /// The steps that it is polling now.
    loans: Vec<Loan>,
}

/// A step that has been taken out of the state to be polled.
struct Loan {
    generation: Generation,
    step: Step,
    waker: Waker,
    /// `None` during the poll, and so after one that panicked.
    polled: Option<Poll<Ended>>,
}

impl<'a, R: Seams, T: Transport> Visit<'a, R, T> {
    pub fn new(state: &'a R::Lock<State<R, T>>) -> Self {
        Self {
            state,
            caller: None,
            loans: Vec::new(),
        }
    }

    /// Drives the steps that the caller watches, until `decide` is ready.
    pub async fn until<A>(
        &mut self,
        mut decide: impl FnMut(&mut State<R, T>, &mut Caller) -> Option<A>,
    ) -> A {
        poll_fn(|context| self.drive(context.waker(), &mut decide)).await
    }

    /// Awaits a send on the session just boarded. A close cuts it short.
    pub async fn ride<A>(
        &mut self,
        send: impl Future<Output = Result<A, Fault>>,
    ) -> Result<A, Fault> {
        let mut send = pin!(send);
        // Boarding left this poll's waker in the state, so the first poll has no need to look.
        let mut just_boarded = true;
        poll_fn(|context| {
            let answer = send.as_mut().poll(context);
            if answer.is_pending()
                && !std::mem::take(&mut just_boarded)
                && self.locked(context.waker(), |state, caller| state.is_cut_off(caller))
            {
                return Poll::Ready(Err(Cause::Closed.into()));
            }
            answer
        })
        .await
    }

    fn drive<A>(
        &mut self,
        waker: &Waker,
        decide: &mut impl FnMut(&mut State<R, T>, &mut Caller) -> Option<A>,
    ) -> Poll<A> {
        loop {
            let mut loans = std::mem::take(&mut self.loans);
            let decision = self.locked(waker, |state, caller| {
                // With nothing to give back, the caller has just been woken, perhaps by a step.
                let woken = loans.is_empty();
                for loan in loans.drain(..) {
                    loan.repay(state, caller);
                }
                let decision = decide(state, caller);
                let watched = caller.watching.iter();
                loans.extend(watched.filter_map(|&watched| Loan::take(state, watched, woken)));
                decision
            });
            if loans.is_empty() {
                return decision.map_or(Poll::Pending, Poll::Ready);
            }
            self.loans = loans;
            for loan in &mut self.loans {
                let mut context = Context::from_waker(&loan.waker);
                loan.polled = None;
                loan.polled = Some(loan.step.as_mut().poll(&mut context));
            }
        }
    }

    /// Gives back the steps that a panic of the transport left on loan, for others to drive.
    fn hand_over(&mut self, waker: &Waker) {
        let loans = std::mem::take(&mut self.loans);
        self.locked(waker, |state, caller| {
            for loan in loans {
                let audience = state.session(loan.generation).audience.waker();
                state.deferred.wakers.push(audience);
                loan.repay(state, caller);
            }
        });
    }

    fn locked<A>(
        &mut self,
        waker: &Waker,
        section: impl FnOnce(&mut State<R, T>, &mut Caller) -> A,
    ) -> A {
        let mut state = self.state.lock();
        let caller = self
            .caller
            .get_or_insert_with(|| state.admit(waker.clone()));
        if !caller.waker.will_wake(waker) {
            caller.waker = waker.clone();
            for &watched in &caller.watching {
                let audience = &mut state.session(watched).audience;
                audience.join(caller.ticket, waker.clone());
            }
        }
        let answer = section(&mut state, caller);
        let deferred = std::mem::take(&mut state.deferred);
        drop(state);
        drop(deferred.abandoned);
        deferred.wakers.into_iter().for_each(Waker::wake);
        answer
    }
}

impl<R: Seams, T: Transport> Drop for Visit<'_, R, T> {
    /// Gives up what a dropped operation holds. A teardown that this begins stays parked.
    fn drop(&mut self) {
        if let Some(caller) = self.caller.as_ref().filter(|_| !self.loans.is_empty()) {
            self.hand_over(&caller.waker.clone());
        }
        let Some(caller) = &mut self.caller else {
            return;
        };
        if caller.riding.is_some() || !caller.watching.is_empty() {
            let mut state = self.state.lock();
            state.stop_watching(caller);
            if let Some(ridden) = caller.riding {
                state.leave(caller, ridden);
            }
        }
    }
}

impl Loan {
    /// Borrows a session's step if it is due. If another caller has it, that one polls it again.
    fn take<R: Seams, T: Transport>(
        state: &mut State<R, T>,
        generation: Generation,
        woken: bool,
    ) -> Option<Self> {
        let session = state.session(generation);
        session.due |= woken;
        let step = session.step.take_if(|_| session.due)?;
        session.due = false;
        Some(Self {
            generation,
            step,
            waker: session.audience.waker(),
            polled: Some(Poll::Pending),
        })
    }

    fn repay<R: Seams, T: Transport>(self, state: &mut State<R, T>, caller: &Caller) {
        let broken = || Poll::Ready(state.session(self.generation).broken_step());
        let polled = self.polled.unwrap_or_else(broken);
        state.take_back(caller, self.generation, self.step, polled);
    }
}
