//! Reversing a race: the sequence that takes the later step first, and its place in a tree.
//!
//! The sequence is every later step that does not depend on the earlier one, and
//! then the later step itself. It is held as a range of each task's steps.
//!
//! Invariant: a sequence is left out only if a sleeper or a branch at its node can
//! be moved to its front without changing its order.

use super::history::History;
use super::path::Path;
use super::tree::{Branches, ObjectName, Plan};
use crate::op::{Access, ObjectId, OpKind, guard};
use crate::rng::mix;
use crate::world::{Event, World};

/// Marks an [`ObjectName`] as a guess, made from who uses the object first.
const GUESSED: u32 = 1 << 31;

#[derive(Clone, Copy, Default)]
struct Span {
    /// The ranks of the task's steps that are still in the sequence.
    from: u32,
    to: u32,
    /// Whether its step of rank `from` is still the one that the schedule just run shows.
    on_record: bool,
}

#[derive(Default)]
pub(super) struct Reversal {
    spans: Vec<Span>,
    /// For each object, the rank and lineage of the earliest of its uses. Empty until needed.
    first_uses: Vec<(u32, u64)>,
    steps: Vec<u32>,
    pub work: u64,
}

/// One reversal in progress.
struct Sequence<'a> {
    scratch: &'a mut Reversal,
    world: &'a World,
    events: &'a [Event],
    history: &'a History,
    /// The final step and its value, until a branch has matched it.
    last: Option<(u32, u32)>,
}

impl Reversal {
    pub fn reverse_all(&mut self, world: &World, history: &History, path: &mut Path) {
        self.first_uses.clear();
        let events = &world.log.events;
        let live = path.redundant_from.unwrap_or(events.len()) as u32;
        let mut sequence = Sequence {
            scratch: self,
            world,
            events,
            history,
            last: None,
        };
        for &(earlier, later) in history.races.iter().filter(|&&(earlier, _)| earlier < live) {
            sequence.start(earlier, later, 0);
            if sequence.make_way_for_writer(earlier, later) {
                sequence.insert(path, earlier as usize);
            }
        }
        for (step, event) in (0..live).zip(events) {
            if path.nodes[step as usize].all_ways_planned {
                continue;
            }
            for value in (0..event.ways).filter(|&value| value != event.value) {
                sequence.start(step, step, value);
                if value == 0 || sequence.has_budget_for(step) {
                    sequence.insert(path, step as usize);
                }
            }
        }
    }
}

impl Sequence<'_> {
    fn start(&mut self, earlier: u32, later: u32, value: u32) {
        self.scratch.spans.clear();
        for task in 0..self.world.tasks.len() {
            let steps = self.history.steps_of(task);
            let from = steps.partition_point(|&step| step < earlier) as u32;
            self.scratch.spans.push(Span {
                from,
                to: steps.len() as u32,
                on_record: true,
            });
        }
        self.remove_from(earlier);
        self.last = Some((later, value));
    }

    /// Takes out a step and all that depend on it.
    #[inline(always)]
    fn remove_from(&mut self, removed: u32) {
        let (owner, rank) = (
            self.events[removed as usize].task.index(),
            self.history.rank(removed),
        );
        self.scratch.work += self.scratch.spans.len() as u64;
        for (task, span) in self.scratch.spans.iter_mut().enumerate() {
            let steps = &self.history.steps_of(task)[span.from as usize..span.to as usize];
            span.to = span.from
                + steps.partition_point(|&step| self.history.clock(step)[owner] <= rank) as u32;
        }
    }

    /// The steps still in the sequence, task by task, without the last.
    #[inline(always)]
    fn steps(&self) -> impl Iterator<Item = u32> {
        let spans = self.scratch.spans.iter().enumerate();
        spans
            .flat_map(|(task, span)| {
                &self.history.steps_of(task)[span.from as usize..span.to as usize]
            })
            .copied()
    }

    /// If `later` is a writer racing a reader, takes out the readers that would keep it
    /// waiting. Says whether it can then run.
    fn make_way_for_writer(&mut self, earlier: u32, later: u32) -> bool {
        let (reader, writer) = (&self.events[earlier as usize], &self.events[later as usize]);
        if writer.op.kind.guard() == guard::NONE || reader.op.kind.access() != Access::Count {
            return true;
        }
        loop {
            // Each entry is a read lock that the sequence takes and does not give back.
            let mut inside: Vec<u32> = Vec::new();
            let mut state = i64::from(reader.before);
            for step in self.steps() {
                let event = &self.events[step as usize];
                if event.op.object != writer.op.object {
                    continue;
                }
                state += i64::from(event.after) - i64::from(event.before);
                if event.after > event.before {
                    inside.push(step);
                } else if event.after < event.before {
                    inside.pop_if(|open| self.events[*open as usize].task == event.task);
                }
            }
            match inside.last() {
                Some(&open) => self.remove_from(open),
                None => {
                    return state == 0
                        && self.scratch.spans[writer.task.index()].to == self.history.rank(later);
                }
            }
        }
    }

    /// Whether the sequence leaves enough of its budget for `step` to go wrong too.
    fn has_budget_for(&self, step: u32) -> bool {
        let kind = self.events[step as usize].op.kind;
        let budget = match kind {
            OpKind::Fault => self.world.conditions.faults,
            OpKind::Stall => self.world.conditions.stalls,
            _ => return true,
        };
        let events = (0..step)
            .chain(self.steps())
            .map(|step| &self.events[step as usize]);
        events
            .filter(|event| event.op.kind == kind && event.value != 0)
            .count()
            < budget as usize
    }

    /// Whether an access conflicts with any step of the sequence but the last.
    #[inline(always)]
    fn conflicts_before_last(&mut self, object: ObjectId, access: Access) -> bool {
        let mut looked_at = 0;
        let conflict = access != Access::Local
            && self.steps().any(|step| {
                looked_at += 1;
                let op = &self.events[step as usize].op;
                op.object == object && op.kind.access().conflicts(access)
            });
        self.scratch.work += looked_at;
        conflict
    }

    #[inline(always)]
    fn is_independent_of(&mut self, object: ObjectId, access: Access) -> bool {
        let last = self.last.map(|(step, _)| &self.events[step as usize].op);
        !last.is_some_and(|op| op.object == object && op.kind.access().conflicts(access))
            && !self.conflicts_before_last(object, access)
    }

    /// Whether `task`'s next step, going `value`'s way, can come first in the sequence.
    /// `None` if the task has no step in it.
    #[inline(always)]
    fn can_lead(&mut self, task: usize, value: u32) -> Option<bool> {
        let span = self.scratch.spans[task];
        if span.from < span.to {
            let step = self.history.steps_of(task)[span.from as usize];
            let mut needs = self
                .history
                .clock(step)
                .iter()
                .zip(&self.scratch.spans)
                .enumerate();
            let unhindered =
                needs.all(|(other, (&needed, span))| other == task || needed <= span.from);
            return Some(unhindered && self.events[step as usize].value == value);
        }
        let (step, last_value) = self
            .last
            .filter(|&(step, _)| self.events[step as usize].task.index() == task)?;
        let op = self.events[step as usize].op;
        Some(last_value == value && !self.conflicts_before_last(op.object, op.kind.access()))
    }

    /// If a planned step can be moved to the front, takes it out of the sequence and says so.
    fn absorb(&mut self, plan: &Plan) -> bool {
        let task = self
            .world
            .tasks
            .iter()
            .position(|task| task.lineage == plan.lineage);
        if let Some(task) = task
            && let Some(leads) = self.can_lead(task, plan.value)
        {
            let span = &mut self.scratch.spans[task];
            if leads && span.from < span.to {
                span.from += 1;
            } else if leads {
                (span.on_record, self.last) = (false, None);
            }
            return leads;
        }
        let on_record = task.filter(|&task| self.scratch.spans[task].on_record);
        let recorded = on_record.and_then(|task| {
            self.history
                .steps_of(task)
                .get(self.scratch.spans[task].from as usize)
        });
        let independent = match recorded.map(|&step| self.events[step as usize].op) {
            Some(op) => self.is_independent_of(op.object, op.kind.access()),
            None if plan.access == Access::Local => true,
            None => self
                .object_named(plan.object)
                .is_none_or(|object| self.is_independent_of(object, plan.access)),
        };
        if let Some(task) = task.filter(|_| independent) {
            self.scratch.spans[task].on_record = false;
        }
        independent
    }

    fn insert(&mut self, path: &mut Path, node: usize) {
        for sleeper in path.sleepers(node) {
            let leads = self.can_lead(sleeper.task.index(), sleeper.value);
            if leads.unwrap_or_else(|| {
                self.is_independent_of(sleeper.op.object, sleeper.op.kind.access())
            }) {
                return;
            }
        }
        let (mut list, mut passed, mut at_root) = (path.nodes[node].branches, Branches::NONE, true);
        while let Some(&branch) = path.tree.first(list) {
            if !self.absorb(&branch.plan) {
                (list, passed) = (branch.siblings, list);
            } else if branch.children.is_empty() {
                return;
            } else {
                (list, at_root) = (branch.children, false);
            }
        }
        if path.tree.is_full() && !at_root {
            return;
        }

        let mut steps = std::mem::take(&mut self.scratch.steps);
        steps.clear();
        steps.extend(self.steps());
        steps.sort_unstable();
        self.scratch.work += steps.len() as u64;
        let planned = steps
            .iter()
            .map(|&step| (step, self.events[step as usize].value))
            .chain(self.last);
        let length = if path.tree.is_full() { 1 } else { usize::MAX };
        let skipped = (steps.len() + usize::from(self.last.is_some())).saturating_sub(length);
        let mut chain = Branches::NONE;
        for (step, value) in planned.rev().skip(skipped) {
            let Event { task, op, .. } = self.events[step as usize];
            let object = self.name_of(op.object, path.nodes[node].objects);
            let plan = Plan {
                lineage: self.world[task].lineage,
                value,
                object,
                access: op.kind.access(),
            };
            chain = path.tree.prepend(plan, chain, Branches::NONE);
        }
        self.scratch.steps = steps;
        if passed.is_empty() {
            path.nodes[node].branches = chain;
        } else {
            path.tree.set_siblings(passed, chain);
        }
    }

    /// Objects are numbered by first use, so only the first `settled` keep their numbers in other schedules.
    fn name_of(&mut self, object: ObjectId, settled: u32) -> ObjectName {
        if object.0 < settled {
            return ObjectName(object.0);
        }
        if self.scratch.first_uses.is_empty() {
            self.scratch
                .first_uses
                .resize(self.world.objects.len(), (u32::MAX, 0));
            for (step, event) in (0..).zip(self.events) {
                let first = &mut self.scratch.first_uses[event.op.object.index()];
                *first = (self.history.rank(step), self.world[event.task].lineage).min(*first);
            }
        }
        let (rank, lineage) = self.scratch.first_uses[object.index()];
        ObjectName(mix(lineage, rank.into()) as u32 | GUESSED)
    }

    fn object_named(&mut self, name: ObjectName) -> Option<ObjectId> {
        if name.0 & GUESSED == 0 {
            return Some(ObjectId(name.0));
        }
        self.scratch.work += self.world.objects.len() as u64;
        (0..self.world.objects.len() as u32)
            .map(ObjectId)
            .find(|&object| self.name_of(object, 0) == name)
    }
}
