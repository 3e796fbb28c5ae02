//! Schedules that are written down: in full, or as departures from the default.
//!
//! Invariant: the default schedule is fixed for good, because tokens store only
//! where they depart from it.

use super::{Dice, Fair, Pick, Scheduler, Walk};
use crate::op::{Move, TaskId};
use crate::world::World;

/// Whether picking any task but the running one would be a preemption.
#[inline]
pub(crate) fn would_preempt(world: &World) -> bool {
    world.steps > 0
        && world.is_enabled(world.current)
        && !world[world.current].op.kind.is_voluntary()
}

/// The default: a task runs until it waits or yields, and then the next one does.
pub(crate) fn default_task(world: &World) -> Option<TaskId> {
    if would_preempt(world) {
        return Some(world.current);
    }
    let next = world.current.0 + 1;
    (next..world.tasks.len() as u32)
        .chain(0..next)
        .map(TaskId)
        .find(|&task| world.is_enabled(task))
}

/// Makes exactly these moves. It halts when they run out, or when one cannot be made.
pub(crate) struct Exact(std::vec::IntoIter<Move>);

impl Exact {
    pub fn new(moves: Vec<Move>) -> Self {
        Self(moves.into_iter())
    }
}

impl Scheduler for Exact {
    fn pick(&mut self, world: &mut World) -> Pick {
        match self.0.next() {
            Some(Move::Task(task)) if world.is_enabled(task) => Pick::Task(task),
            Some(Move::Advance) => Pick::Idle,
            None if default_task(world).is_none() && !world.can_advance() => Pick::Idle,
            _ => Pick::Halt,
        }
    }

    fn choose(&mut self, _: &World, ways: u32) -> u32 {
        match self.0.next() {
            Some(Move::Value(value)) => value.min(ways - 1),
            _ => 0,
        }
    }
}

/// Follows the default for `length` moves, but for some departures, and then walks fairly.
pub(crate) struct Guided {
    departures: std::iter::Peekable<std::vec::IntoIter<(u32, Move)>>,
    length: u32,
    made: u32,
    rest: Fair<Walk>,
    /// How many steps had been taken when a departure first could not be made.
    pub refused_at: Option<u32>,
}

impl Guided {
    pub fn new(departures: Vec<(u32, Move)>, length: u32) -> Self {
        let rest = Fair::new(Walk::FINE, Dice::fixed(u32::MAX));
        Self {
            departures: departures.into_iter().peekable(),
            length,
            made: 0,
            rest,
            refused_at: None,
        }
    }

    fn next_departure(&mut self) -> Option<Move> {
        self.made += 1;
        self.departures
            .next_if(|&(index, _)| index + 1 == self.made)
            .map(|(_, departure)| departure)
    }
}

impl Scheduler for Guided {
    fn pick(&mut self, world: &mut World) -> Pick {
        if self.made >= self.length {
            return self.rest.pick(world);
        }
        match self.next_departure() {
            Some(Move::Task(task)) if world.is_enabled(task) => return Pick::Task(task),
            Some(Move::Advance) if world.can_advance() => return Pick::Idle,
            Some(_) => drop(self.refused_at.get_or_insert(world.steps)),
            None => {}
        }
        default_task(world).into()
    }

    fn choose(&mut self, world: &World, ways: u32) -> u32 {
        if self.made >= self.length {
            return self.rest.choose(world, ways);
        }
        match self.next_departure() {
            Some(Move::Value(value)) if value < ways => return value,
            Some(_) => drop(self.refused_at.get_or_insert(world.this_step())),
            None => {}
        }
        0
    }
}

/// Notes how the first `length` moves of another scheduler depart from the default.
pub(crate) struct Recorder<S> {
    pub inner: S,
    length: u32,
    /// Whether to halt in place of the last of those moves.
    stop_short: bool,
    made: u32,
    pub departures: Vec<(u32, Move)>,
    /// `(step, task)`: the task could have taken that step, and another did.
    pub preemptions: Vec<(u32, TaskId)>,
}

impl<S> Recorder<S> {
    pub fn new(inner: S, length: u32, stop_short: bool) -> Self {
        Self {
            inner,
            length,
            stop_short,
            made: 0,
            departures: Vec::new(),
            preemptions: Vec::new(),
        }
    }

    fn record(&mut self, made: Move, default: Move) {
        if made != default {
            self.departures.push((self.made, made));
        }
        self.made += 1;
    }
}

impl<S: Scheduler> Scheduler for Recorder<S> {
    fn pick(&mut self, world: &mut World) -> Pick {
        let pick = self.inner.pick(world);
        if self.made >= self.length {
            return pick;
        }
        let made = match pick {
            Pick::Task(task) => Move::Task(task),
            Pick::Idle if world.can_advance() => Move::Advance,
            _ => return pick,
        };
        if would_preempt(world) && made != Move::Task(world.current) && made != Move::Advance {
            self.preemptions.push((world.steps, world.current));
        }
        self.record(made, default_task(world).map_or(Move::Advance, Move::Task));
        if self.stop_short && self.made == self.length {
            Pick::Halt
        } else {
            pick
        }
    }

    fn choose(&mut self, world: &World, ways: u32) -> u32 {
        let value = self.inner.choose(world, ways);
        if self.made < self.length {
            self.record(Move::Value(value), Move::Value(0));
        }
        value
    }
}
