//! The uniform walk (Zhao et al., ASPLOS 2025): a task is drawn in proportion to the
//! steps that it has left, which makes every interleaving of those steps about as
//! likely. Only one group of contended steps counts, and all others are taken at once.

use std::rc::Rc;

use super::{Policy, Profile, entry};
use crate::op::{OpKind, TaskId};
use crate::rng::Rng;
use crate::world::World;

pub(crate) struct Uniform {
    profile: Rc<Profile>,
    /// Where the objects that count were made. `None` counts all contended objects.
    origin: Option<u64>,
    steps_left: Vec<Option<u32>>,
    enabled: Vec<TaskId>,
}

impl Uniform {
    pub fn new(profile: &Rc<Profile>, rng: &mut Rng) -> Self {
        let origin = profile
            .groups
            .keys()
            .nth(rng.below(2 * profile.groups.len()))
            .copied();
        Self {
            profile: profile.clone(),
            origin,
            steps_left: Vec::new(),
            enabled: Vec::new(),
        }
    }
}

impl Policy for Uniform {
    fn pick(&mut self, world: &mut World, rng: &mut Rng) -> Option<TaskId> {
        if self.profile.lets_pass(world) {
            return Some(world.current);
        }
        let group = self.origin.map_or(&self.profile.contended, |origin| {
            &self.profile.groups[&origin]
        });
        let counts = |task: TaskId| {
            let op = &world[task].op;
            group.keys.contains(world.op_key(op)) || op.kind == OpKind::Yield
        };
        world.list_enabled(&mut self.enabled);
        let others = self.enabled.iter().copied().filter(|&task| !counts(task));
        if let Some(task) = others.clone().nth(rng.below(others.count())) {
            return Some(task);
        }
        let mut weight = |task: TaskId| {
            let expected = || group.counts.get(&world[task].lineage).copied().unwrap_or(0);
            (*entry(&mut self.steps_left, task, || None).get_or_insert_with(expected)).max(1)
                as usize
        };
        let mut draw = rng.below(self.enabled.iter().map(|&task| weight(task)).sum());
        let chosen =
            self.enabled
                .iter()
                .copied()
                .find(|&task| match draw.checked_sub(weight(task)) {
                    Some(rest) => {
                        draw = rest;
                        false
                    }
                    None => true,
                })?;
        let left = &mut self.steps_left[chosen.index()];
        *left = left.map(|steps| steps.saturating_sub(1));
        Some(chosen)
    }
}
