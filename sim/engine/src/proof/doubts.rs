//! Signs in one schedule that real threads could do something which no order of steps shows.
//!
//! Invariant: each looks at what came before what, and not at the order in which steps that
//! commute were run, so equivalent schedules agree.

use super::history::History;
use crate::explain::describe_object;
use crate::op::{Access, ObjectId, OpKind, guard};
use crate::world::{Event, World};

/// Why running every order of steps like these would not be a proof.
pub(super) fn find(world: &World, history: &History) -> Option<String> {
    let schedule = Schedule { world, history };
    schedule.weak_sharing().or_else(|| {
        let lock = describe_object(world, schedule.reader_that_needs_a_reader()?);
        Some(format!(
            "a task that is reading {lock} cannot go on until it is read-locked again, which deadlocks if a writer arrives in between"
        ))
    })
}

struct Schedule<'a> {
    world: &'a World,
    history: &'a History,
}

impl Schedule<'_> {
    fn event(&self, step: u32) -> &Event {
        &self.world.log.events[step as usize]
    }

    fn steps(&self) -> impl Iterator<Item = (u32, &Event)> {
        (0..).zip(&self.world.log.events)
    }

    fn is_within(&self, step: u32, clock: &[u32]) -> bool {
        self.history.is_within(step, self.event(step), clock)
    }

    fn weak_sharing(&self) -> Option<String> {
        if !self.world.objects.iter().any(|object| object.weak) {
            return None;
        }
        let (_, shared) = self.steps().find(|&(step, event)| {
            let is_anothers = |earlier: u32| self.event(earlier).task != event.task;
            self.world[event.op.object].weak
                && event.op.kind.access() != Access::Local
                && self.history.previous_use(step).is_some_and(is_anothers)
        })?;
        let atomic = describe_object(self.world, shared.op.object);
        Some(format!(
            "tasks share {atomic} through an ordering weaker than SeqCst, and only sequentially consistent orders were run"
        ))
    }

    /// std's lock lets no reader past a waiting writer. When a writer begins to wait is no step, so
    /// a proof cannot try it between the two reads.
    fn reader_that_needs_a_reader(&self) -> Option<ObjectId> {
        let (first, _) = self.steps().find(|(_, event)| is_read_lock(event))?;
        // The steps that took the read locks which are held now.
        let mut reading: Vec<u32> = Vec::new();
        for (step, event) in self.steps().skip(first as usize) {
            let is_own = |&entry: &u32| self.event(entry).task == event.task;
            if may_wait(event.op.kind) {
                let mut entries = reading.iter().copied().filter(is_own);
                let is_at_risk = |&entry: &u32| {
                    self.needs_a_reader(entry, step) && self.writer_may_come_between(entry, step)
                };
                if let Some(entry) = entries.find(is_at_risk) {
                    return Some(self.event(entry).op.object);
                }
            }
            if is_read_lock(event) {
                reading.push(step);
            } else if event.op.kind == OpKind::ReadUnlock {
                let is_it =
                    |entry: &u32| is_own(entry) && self.event(*entry).op.object == event.op.object;
                if let Some(index) = reading.iter().rposition(is_it) {
                    reading.swap_remove(index);
                }
            }
        }
        None
    }

    fn uses_of(&self, lock: ObjectId, kind: OpKind) -> impl Iterator<Item = u32> {
        let is_use =
            move |(_, event): &(u32, &Event)| (event.op.object, event.op.kind) == (lock, kind);
        self.steps().filter(is_use).map(|(step, _)| step)
    }

    /// Whether `wait`, taken while reading since `entry`, is or waits for another read of that lock.
    fn needs_a_reader(&self, entry: u32, wait: u32) -> bool {
        let (history, lock, op) = (
            self.history,
            self.event(entry).op.object,
            self.event(wait).op,
        );
        if op.object == lock {
            return op.kind == OpKind::ReadLock;
        }
        // A wait for a lock is for what its last holder did while holding it, and no earlier.
        let mut uses = history.previous_uses(wait);
        let shuts = |&step: &u32| {
            self.event(step).before == 0 && self.event(step).after & op.kind.guard() != 0
        };
        let held_from =
            matches!(op.kind, OpKind::Lock | OpKind::ReadLock).then(|| uses.find(shuts));
        self.uses_of(lock, OpKind::ReadLock).any(|read| {
            self.is_within(read, history.clock(wait))
                && !self.is_within(read, history.own_past(wait))
                && !held_from
                    .flatten()
                    .is_some_and(|from| self.is_within(read, history.clock(from)))
        })
    }

    fn writer_may_come_between(&self, entry: u32, wait: u32) -> bool {
        let history = self.history;
        self.uses_of(self.event(entry).op.object, OpKind::Lock)
            .any(|write| {
                !self.is_within(write, history.own_past(entry))
                    && !self.is_within(wait, history.own_past(write))
            })
    }
}

fn is_read_lock(event: &Event) -> bool {
    matches!(event.op.kind, OpKind::ReadLock | OpKind::TryReadLock) && event.lock_change() > 0
}

fn may_wait(kind: OpKind) -> bool {
    kind.guard() != guard::NONE
        || matches!(
            kind,
            OpKind::Join | OpKind::Resume | OpKind::Receive | OpKind::Sent
        )
}
