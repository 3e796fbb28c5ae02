//! The log: the record of a schedule that is to be learned from, proved or explained.
//!
//! Invariant: whether it is kept changes nothing that a task can see.

use super::World;
use crate::op::{Op, OpKind, TaskId};

/// How much of a schedule is written down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Detail {
    Choices,
    Events,
    Notes,
}

/// A step that was taken.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Event {
    pub task: TaskId,
    pub op: Op,
    /// Which of `ways` alternatives was taken.
    pub value: u32,
    pub ways: u32,
    /// The object's state on either side of the step.
    pub before: u32,
    pub after: u32,
    /// What the task learned from the step.
    pub seen: u64,
    /// Whether the step changed what another task could see.
    pub changed: bool,
    /// Whether its task was the only one alive.
    pub alone: bool,
}

impl Event {
    /// Above zero if the step took a lock, and below if it gave one back.
    pub fn lock_change(&self) -> i64 {
        match self.op.kind {
            OpKind::Park | OpKind::Unpark | OpKind::Abort | OpKind::Yield => 0,
            _ => i64::from(self.after) - i64::from(self.before),
        }
    }
}

/// The record of a schedule.
#[derive(Debug, Default)]
pub(crate) struct Log {
    pub events: Vec<Event>,
    /// `(step, earlier step)`: the first could not have run before the second.
    pub causes: Vec<(u32, u32)>,
    /// `(step, time)`: the clock moved to that time just before that step.
    pub ticks: Vec<(u32, u64)>,
    /// `(step, text)`: the body's own notes.
    pub notes: Vec<(u32, String)>,
    /// `(step, text)`: what a primitive adds to its step's description.
    pub results: Vec<(u32, String)>,
}

impl Log {
    pub(super) fn clear(&mut self) {
        self.events.clear();
        self.causes.clear();
        self.ticks.clear();
        self.notes.clear();
        self.results.clear();
    }
}

impl World {
    #[inline(always)]
    pub fn is_logging(&self) -> bool {
        self.detail != Detail::Choices
    }

    #[inline(never)]
    pub(super) fn log_event(&mut self, id: TaskId) {
        let op = self[id].op;
        // Other waits name their causes themselves, whether or not they had to block.
        if let Some(cause) = self[id]
            .cause
            .filter(|_| matches!(op.kind, OpKind::Start | OpKind::Resume))
        {
            self[id].cause = None;
            self.log.causes.push((self.steps, cause));
        }
        let state = self[op.object].state;
        self.log.events.push(Event {
            task: id,
            op,
            value: 0,
            ways: self.ways(id),
            before: state,
            after: state,
            seen: 0,
            changed: false,
            alone: self.alive == 1,
        });
    }

    /// The record of the current step, if one is being kept.
    #[inline(always)]
    pub fn logged(&mut self) -> Option<&mut Event> {
        if self.is_logging() {
            self.log.events.last_mut()
        } else {
            None
        }
    }

    #[inline(always)]
    pub fn saw(&mut self, value: u64) {
        if let Some(event) = self.logged() {
            event.seen = value;
        }
    }

    #[inline(always)]
    pub fn changed(&mut self) {
        self.activity.changes += 1;
        if let Some(event) = self.logged() {
            event.changed = true;
        }
    }

    /// Records that the current step could not have run before step `cause`.
    #[inline(always)]
    pub fn follow(&mut self, cause: u32) {
        if self.is_logging() {
            self.log.causes.push((self.this_step(), cause));
        }
    }
}
