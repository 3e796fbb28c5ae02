//! Enumerating the schedules that have at most so many preemptions, fewest first
//! (Musuvathi and Qadeer, PLDI 2007).

use super::{Shrinker, is_fault};
use crate::op::{Access, OpKind, TaskId};
use crate::schedulers::{Pick, Scheduler, default_task, would_preempt};
use crate::world::World;

#[derive(Default)]
struct Bounded {
    /// For each decision with alternatives: the one taken, and how many there are.
    trail: Vec<(usize, usize)>,
    depth: usize,
    preemptions_left: u32,
    faults_left: u32,
    enabled: Vec<TaskId>,
}

impl Bounded {
    fn decide(&mut self, alternatives: usize) -> usize {
        if alternatives < 2 {
            return 0;
        }
        if self.depth == self.trail.len() {
            self.trail.push((0, alternatives));
        }
        self.depth += 1;
        self.trail[self.depth - 1].0.min(alternatives - 1)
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
            && (self.preemptions_left == 0
                || kind.access() == Access::Local
                || kind == OpKind::Exit)
        {
            return Pick::Task(default);
        }
        self.enabled.clear(); self.enabled.extend(world.enabled());
        self.enabled
            .sort_unstable_by_key(|&task| (task != default, task));
        let index = self.decide(self.enabled.len());
        self.preemptions_left -= u32::from(preempts && index > 0);
        Pick::Task(self.enabled[index])
    }

    fn choose(&mut self, world: &World, ways: u32) -> u32 {
        if is_fault(world) && self.faults_left == 0 {
            return 0;
        }
        let value = self.decide(ways as usize);
        self.faults_left -= u32::from(value > 0 && is_fault(world));
        value as u32
    }
}

impl Shrinker<'_> {
    pub(super) fn enumerate(&mut self) {
        let mut bound = 0;
        while bound <= self.score.preemptions {
            let mut bounded = Bounded::default();
            while self.can_go_on() {
                if bound == self.score.preemptions {
                    self.step_limit = self.score.steps;
                }
                (bounded.preemptions_left, bounded.faults_left) = (bound, self.score.faults);
                bounded = self.attempt(bounded).1;
                if !bounded.move_on() {
                    break;
                }
            }
            bound += 1;
        }
    }
}
