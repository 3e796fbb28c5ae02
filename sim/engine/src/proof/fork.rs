//! Forks: the other ways on from a node, in each of which some step overtakes the node's own.
//!
//! Invariant: each overtaking is run once. One that has been run may not happen in
//! those run after it, which is all that keeps two schedules from being one order.

use std::collections::VecDeque;

use super::path::Node;
use crate::rng::ByHash;

/// A step to take: its task by lineage, and the way that it goes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Planned {
    pub lineage: u64,
    pub value: u32,
}

/// A step that overtakes another, last, after the steps that it needs.
pub(super) struct Overtaking {
    pub steps: Vec<Planned>,
    pub fingerprint: u64,
    /// The fingerprints of those of its steps that an earlier overtaking might rule out.
    pub suspects: Vec<u64>,
}

#[derive(Default)]
pub(super) struct Fork {
    /// Every overtaking found here, and whether it has been run.
    known: ByHash<bool>,
    pub pending: VecDeque<Overtaking>,
    /// The steps in `pending`.
    pub planned_steps: usize,
    running: Option<u64>,
    /// Whether one that has been run could happen again beside another.
    pub rules_out: bool,
    running_is_suspect: bool,
    /// The part of the path that was set aside in order to run `pending` early.
    pub set_aside: Vec<Node>,
}

impl Fork {
    /// Says whether the overtaking is new, and remembers it.
    pub fn discover(&mut self, fingerprint: u64) -> bool {
        let before = self.known.len();
        self.known.entry(fingerprint).or_insert(false);
        self.known.len() > before
    }

    pub fn add(&mut self, overtaking: Overtaking) {
        self.planned_steps += overtaking.steps.len();
        self.pending.push_back(overtaking);
    }

    /// Ends the overtaking that was running, and takes out the next.
    pub fn take_next(&mut self) -> Option<Overtaking> {
        if let Some(finished) = self.running.take() {
            self.known.insert(finished, true);
            self.rules_out |= self.running_is_suspect;
        }
        let next = self.pending.pop_front()?;
        self.planned_steps -= next.steps.len();
        self.running = Some(next.fingerprint);
        self.running_is_suspect = next.suspects.last() == Some(&next.fingerprint);
        Some(next)
    }

    pub fn forbids(&self, fingerprint: u64) -> bool {
        self.rules_out && self.known.get(&fingerprint) == Some(&true)
    }
}
