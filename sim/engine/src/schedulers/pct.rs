//! Probabilistic concurrency testing (Burckhardt et al., ASPLOS 2010): the enabled task
//! of highest priority runs, and drops to the bottom at a few steps drawn beforehand.
//! Those are drawn among contended steps alone.

use std::rc::Rc;

use super::{Policy, Profile, entry};
use crate::op::{OpKind, TaskId};
use crate::rng::Rng;
use crate::world::World;

const MOST_CHANGE_POINTS: usize = 3;

pub(crate) struct Pct {
    profile: Rc<Profile>,
    change_points: [Option<u32>; MOST_CHANGE_POINTS],
    contended_steps: u32,
    priorities: Vec<i64>,
    lowest: i64,
    enabled: Vec<TaskId>,
}

impl Pct {
    pub fn new(profile: &Rc<Profile>, rng: &mut Rng) -> Self {
        let count = 1 + rng.below(MOST_CHANGE_POINTS);
        let point =
            |index| (index < count).then(|| 1 + rng.below(profile.contended_steps as usize) as u32);
        Self {
            profile: profile.clone(),
            change_points: std::array::from_fn(point),
            contended_steps: 0,
            priorities: Vec::new(),
            lowest: 0,
            enabled: Vec::new(),
        }
    }
}

impl Policy for Pct {
    fn pick(&mut self, world: &mut World, rng: &mut Rng) -> Option<TaskId> {
        if self.profile.lets_pass(world) {
            return Some(world.current);
        }
        world.list_enabled(&mut self.enabled);
        let mut priority =
            |task| *entry(&mut self.priorities, task, || i64::from(rng.next() as u32));
        let task = self
            .enabled
            .iter()
            .copied()
            .max_by_key(|&task| priority(task))?;
        let op = &world[task].op;
        let contended = self.profile.contended.keys.contains(world.op_key(op));
        self.contended_steps += u32::from(contended);
        if op.kind == OpKind::Yield
            || contended && self.change_points.contains(&Some(self.contended_steps))
        {
            self.lowest -= 1;
            self.priorities[task.index()] = self.lowest;
        }
        Some(task)
    }
}
