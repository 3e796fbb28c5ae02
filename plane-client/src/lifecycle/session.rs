//! What the client knows of one session.
//!
//! Invariant: a session's phase only moves forwards, and it has at most one step.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use super::audience::{Audience, Ticket};
use super::step::{Ended, Handle, Step};
use crate::{Cause, Outage, Refusal};

/// Where a session is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    Opening,
    Proving,
    /// Proven. It is *retired* once the slot no longer holds it.
    Serving,
    Deleting,
    /// Kept only until its last watcher has seen that.
    Gone,
}

pub(super) struct Session<S> {
    pub phase: Phase,
    /// Filled when the open is first polled.
    handle: Handle<S>,
    /// The outcome of its acquisition, once that is known.
    pub verdict: Option<Result<(), Refusal>>,
    /// When the current open or proof runs out.
    pub deadline: Duration,
    /// The step in progress, unless a caller has borrowed it.
    pub step: Option<Step>,
    /// Whether the step may be able to go on, and has not been polled since.
    pub due: bool,
    /// How many callers wait on the step. With none, it is *parked*.
    pub watchers: usize,
    pub audience: Audience,
    /// The calls in flight on it.
    pub riders: BTreeMap<Ticket, Waker>,
}

impl<S> Session<S> {
    pub fn opening(open: impl FnOnce(Handle<S>) -> Step, deadline: Duration) -> Self {
        let handle = Handle::default();
        Self {
            phase: Phase::Opening,
            verdict: None,
            deadline,
            step: Some(open(handle.clone())),
            handle,
            due: true,
            watchers: 0,
            audience: Audience::default(),
            riders: BTreeMap::new(),
        }
    }

    pub fn handle(&self) -> Arc<S> {
        let handle = self.handle.get().cloned();
        handle.expect("a session has its handle once its open has ended")
    }

    /// Moves to `phase`, and returns the step that `step` replaces.
    pub fn begin(&mut self, phase: Phase, step: Step) -> Option<Step> {
        self.phase = phase;
        self.due = true;
        self.step.replace(step)
    }

    /// How a step that panicked is taken to have ended: as if its connection broke.
    pub fn broken_step(&self) -> Ended {
        let cause = Cause::Network(Outage::Broken);
        match self.phase {
            Phase::Opening if self.handle.get().is_some() => {
                Ended::Open(Err(Refusal::Unreachable(cause)))
            }
            Phase::Proving => Ended::Proof(Err(Refusal::ProofFailed(cause))),
            _ => Ended::Delete,
        }
    }

    /// Whether its acquisition can report. A failed one is torn down first.
    pub fn is_decided(&self) -> bool {
        self.verdict == Some(Ok(())) || self.is_gone()
    }

    pub fn is_gone(&self) -> bool {
        self.phase == Phase::Gone
    }

    pub fn is_parked(&self) -> bool {
        self.watchers == 0 && self.step.is_some()
    }
}
