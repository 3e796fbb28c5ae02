//! Partial order sampling (Yuan, Yang and Gu, CAV 2018): each pending operation has a
//! random priority, drawn again whenever an operation that conflicts with it runs.

use std::rc::Rc;

use super::{Policy, Profile};
use crate::op::TaskId;
use crate::rng::Rng;
use crate::world::World;

/// In a crowd only this many tasks are looked at, those near the front, so that a step's cost is bounded.
const MOST_RIVALS: usize = 12;

pub(crate) struct Pos {
    profile: Rc<Profile>,
    met: usize,
}

impl Pos {
    pub fn new(profile: &Rc<Profile>) -> Self {
        Self {
            profile: profile.clone(),
            met: 0,
        }
    }
}

impl Policy for Pos {
    fn pick(&mut self, world: &mut World, rng: &mut Rng) -> Option<TaskId> {
        if self.profile.lets_pass(world) {
            return Some(world.current);
        }
        for task in world.tasks_since(&mut self.met) {
            world.set_rank(task, rng.next());
        }
        let chosen = world.best_enabled()?;
        let (mut rivals, mut count) = ([chosen; MOST_RIVALS + 1], 1);
        world.enabled().take(MOST_RIVALS).for_each(|task| {
            rivals[count] = task;
            count += usize::from(task != chosen && world[task].op.conflicts(&world[chosen].op));
        });
        for &task in &rivals[..count] {
            world.set_rank(task, rng.next());
        }
        Some(chosen)
    }
}
