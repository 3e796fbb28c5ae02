//! Probabilistic concurrency testing (Burckhardt et al., ASPLOS 2010): the enabled task
//! of highest priority runs, and drops to the bottom at a few steps drawn beforehand.
//! Those are drawn among contended steps alone.

use std::rc::Rc;

use super::{Policy, Profile};
use crate::op::{OpKind, TaskId};
use crate::rng::Rng;
use crate::world::World;

const MOST_CHANGE_POINTS: usize = 3;
/// Tasks start above this rank, and drop below it.
const FLOOR: u64 = 1 << 63;

pub(crate) struct Pct {
    profile: Rc<Profile>,
    change_points: [Option<u32>; MOST_CHANGE_POINTS],
    contended_steps: u32,
    met: usize,
    lowest: u64,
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
            met: 0,
            lowest: FLOOR,
        }
    }
}

impl Policy for Pct {
    fn pick(&mut self, world: &mut World, rng: &mut Rng) -> Option<TaskId> {
        if self.profile.lets_pass(world) {
            return Some(world.current);
        }
        for task in world.tasks_since(&mut self.met) {
            world.set_rank(task, FLOOR | rng.next());
        }
        let task = world.best_enabled()?;
        let op = &world[task].op;
        let contended = self.profile.contended.keys.contains(world.op_key(op));
        self.contended_steps += u32::from(contended);
        if op.kind == OpKind::Yield
            || contended && self.change_points.contains(&Some(self.contended_steps))
        {
            self.lowest -= 1;
            world.set_rank(task, self.lowest);
        }
        Some(task)
    }
}
