//! Probes: making sure that a loop which was held as a wait would not have ended by itself.
//!
//! Waits are known by their place in the source, and one function may wait without end for one
//! caller and give up for another. So each new entry into one is run on, alone, to the limit.

use crate::op::{Move, Op, TaskId};
use crate::schedulers::{Dice, Exact, Fair, Pick, Scheduler, Walk};
use crate::world::{Detail, World};

/// A task that was held after `steps` steps of a schedule.
pub(super) struct Hold {
    pub task: TaskId,
    pub steps: u32,
    /// What it did and saw in each round.
    pub round: Vec<(Op, u64)>,
    /// Names this entry into the loop across schedules.
    pub entry: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Finding {
    /// Another task had changed something for it, so the probe shows nothing.
    Disturbed,
    Endless,
    GivesUp,
}

pub(super) struct Probe {
    pub hold: Hold,
    pub finding: Finding,
    prefix: Exact,
    limit: u32,
    /// Finishes the schedule of a loop that gave up, which may well fail.
    rest: Fair<Walk>,
}

impl Probe {
    pub fn new(hold: Hold, moves: Vec<Move>, limit: u32) -> Self {
        Self {
            limit: hold.steps.saturating_add(limit),
            hold,
            finding: Finding::Disturbed,
            prefix: Exact::new(moves),
            rest: Fair::new(Walk::FINE, Dice::fixed(u32::MAX)),
        }
    }
}

impl Scheduler for Probe {
    fn pick(&mut self, world: &mut World) -> Pick {
        let Some(taken) = world.steps.checked_sub(self.hold.steps) else {
            return self.prefix.pick(world);
        };
        if self.finding == Finding::GivesUp {
            return self.rest.pick(world);
        }
        let (task, round) = (self.hold.task, &self.hold.round);
        let expected = |index: u32| round[index as usize % round.len()];
        // Only the last step is ever looked at, so the log need not grow.
        let last = world.log.events.pop().filter(|_| taken > 0);
        if last.is_some_and(|last| last.seen != expected(taken - 1).1) {
            return Pick::Halt;
        }
        let next = world.tasks.get(task.index()).map(|task| task.op);
        if last.is_some_and(|last| last.changed)
            || !next.is_some_and(|next| next.repeats(&expected(taken).0))
        {
            (self.finding, world.detail) = (Finding::GivesUp, Detail::Choices);
            return self.rest.pick(world);
        }
        if world.steps >= self.limit.min(world.max_steps - 1) {
            self.finding = Finding::Endless;
        } else if world.is_enabled(task) {
            return Pick::Task(task);
        }
        Pick::Halt
    }

    fn choose(&mut self, world: &World, ways: u32) -> u32 {
        match self.finding {
            Finding::GivesUp => self.rest.choose(world, ways),
            _ => self.prefix.choose(world, ways),
        }
    }
}
