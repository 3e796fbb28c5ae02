//! Enumerating the schedules that have at most so many preemptions, fewest first
//! (Musuvathi and Qadeer, PLDI 2007).
//!
//! It seldom improves on the edits unless it can finish, so it stops as soon as the
//! first schedule of a bound shows that there are too many.

use super::{Shrinker, is_fault};
use crate::op::{Access, OpKind, TaskId};
use crate::schedulers::{Pick, Scheduler, default_task, would_preempt};
use crate::world::World;

/// The most schedules worth running when all that can be won is fewer steps.
const MOST_FOR_FEWER_STEPS: u32 = 100;

/// A budget of preemptions or faults, and the chances to spend it that a schedule has met.
#[derive(Clone, Copy, Default)]
struct Allowance {
    left: u32,
    chances: u32,
}

impl Allowance {
    fn of(left: u32) -> Self {
        Self { left, chances: 0 }
    }

    /// In how many ways the whole of it could have been spent.
    fn ways_to_spend(self) -> f64 {
        let factor = |spent| f64::from(self.chances - spent) / f64::from(spent + 1);
        (0..self.left.min(self.chances / 2)).map(factor).product()
    }
}

#[derive(Clone, Copy)]
enum Cost {
    Free,
    Preemption,
    Fault,
}

#[derive(Default)]
struct Bounded {
    /// For each decision with alternatives: the one taken, and how many there are.
    trail: Vec<(usize, usize)>,
    depth: usize,
    preemptions: Allowance,
    faults: Allowance,
    /// The product of the alternatives that cost nothing.
    free_ways: f64,
    enabled: Vec<TaskId>,
}

impl Bounded {
    /// Every alternative but the first has the `cost`.
    fn decide(&mut self, alternatives: usize, cost: Cost) -> usize {
        if alternatives < 2 {
            return 0;
        }
        if self.depth == self.trail.len() {
            self.trail.push((0, alternatives));
        }
        let taken = self.trail[self.depth].0.min(alternatives - 1);
        self.depth += 1;
        let allowance = match cost {
            Cost::Preemption => &mut self.preemptions,
            Cost::Fault => &mut self.faults,
            Cost::Free => {
                self.free_ways *= alternatives as f64;
                return taken;
            }
        };
        allowance.left -= u32::from(taken > 0);
        allowance.chances = allowance.chances.saturating_add(alternatives as u32 - 1);
        taken
    }

    /// About how many schedules there are, going by the first.
    fn expected(&self) -> f64 {
        self.free_ways * self.preemptions.ways_to_spend() * self.faults.ways_to_spend()
    }

    fn move_on(&mut self) -> bool {
        self.trail.truncate(std::mem::take(&mut self.depth));
        while let Some((taken, alternatives)) = self.trail.pop() {
            if taken + 1 < alternatives {
                self.trail.push((taken + 1, alternatives));
                return true;
            }
        }
        false
    }
}

impl Scheduler for Bounded {
    fn pick(&mut self, world: &mut World) -> Pick {
        let Some(default) = default_task(world) else {
            return Pick::Idle;
        };
        let (preempts, kind) = (would_preempt(world), world[default].op.kind);
        if preempts
            && (self.preemptions.left == 0
                || kind.access() == Access::Local
                || kind == OpKind::Exit)
        {
            return Pick::Task(default);
        }
        let cost = if preempts {
            Cost::Preemption
        } else {
            Cost::Free
        };
        let index = self.decide(world.enabled().count(), cost);
        if index == 0 {
            return Pick::Task(default);
        }
        self.enabled.clear();
        self.enabled
            .extend(world.enabled().filter(|&task| task != default));
        Pick::Task(*self.enabled.select_nth_unstable(index - 1).1)
    }

    fn choose(&mut self, world: &World, ways: u32) -> u32 {
        match is_fault(world) {
            true if self.faults.left == 0 => 0,
            true => self.decide(ways as usize, Cost::Fault) as u32,
            false => self.decide(ways as usize, Cost::Free) as u32,
        }
    }
}

impl Shrinker<'_> {
    pub(super) fn enumerate(&mut self) {
        let mut bound = 0;
        while bound <= self.score.preemptions && self.enumerate_within(bound) {
            bound += 1;
        }
    }

    /// Says whether it ran them all.
    fn enumerate_within(&mut self, bound: u32) -> bool {
        let mut bounded = Bounded::default();
        while self.can_go_on() {
            if bound == self.score.preemptions && self.score.faults == 0 {
                self.step_limit = self.score.steps;
                self.runs_left = self.runs_left.min(MOST_FOR_FEWER_STEPS);
            }
            let is_first = bounded.trail.is_empty();
            bounded.preemptions = Allowance::of(bound);
            (bounded.faults, bounded.free_ways) = (Allowance::of(self.score.faults), 1.0);
            bounded = self.attempt(bounded).1;
            if is_first && bounded.expected() > f64::from(self.runs_left) {
                break;
            }
            if !bounded.move_on() {
                return true;
            }
        }
        false
    }
}
