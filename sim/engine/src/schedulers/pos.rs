//! Partial order sampling (Yuan, Yang and Gu, CAV 2018): each pending operation has a
//! random priority, drawn again whenever an operation that conflicts with it runs.

use std::rc::Rc;

use super::{Policy, Profile, entry};
use crate::op::TaskId;
use crate::rng::Rng;
use crate::world::World;

pub(crate) struct Pos {
    profile: Rc<Profile>,
    priorities: Vec<u64>,
    enabled: Vec<TaskId>,
}

impl Pos {
    pub fn new(profile: &Rc<Profile>) -> Self {
        Self {
            profile: profile.clone(),
            priorities: Vec::new(),
            enabled: Vec::new(),
        }
    }
}

impl Policy for Pos {
    fn pick(&mut self, world: &mut World, rng: &mut Rng) -> Option<TaskId> {
        if self.profile.lets_pass(world) {
            return Some(world.current);
        }
        world.list_enabled(&mut self.enabled);
        let mut priority = |task| *entry(&mut self.priorities, task, || rng.next());
        let chosen = self
            .enabled
            .iter()
            .copied()
            .max_by_key(|&task| priority(task))?;
        for &task in &self.enabled {
            if task == chosen || world[task].op.conflicts(&world[chosen].op) {
                self.priorities[task.index()] = rng.next();
            }
        }
        Some(chosen)
    }
}
