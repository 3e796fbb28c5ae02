//! The uniform walk (Zhao et al., ASPLOS 2025): a task is drawn in proportion to the
//! steps that it has left, which makes every interleaving of those steps about as
//! likely. Only one group of contended steps counts, and all others are taken at once.

use std::rc::Rc;

use super::profile::Group;
use super::{Policy, Profile};
use crate::op::{OpKind, TaskId};
use crate::rng::Rng;
use crate::world::World;

pub(crate) struct Uniform {
    profile: Rc<Profile>,
    /// Where the objects that count were made. `None` counts all contended objects.
    origin: Option<u64>,
    steps_left: Vec<u32>,
    enabled: Vec<TaskId>,
}

impl Uniform {
    pub fn new(profile: &Rc<Profile>, rng: &mut Rng) -> Self {
        let origin = profile
            .groups
            .keys()
            .nth(rng.below(3 * profile.groups.len()))
            .copied();
        Self {
            profile: profile.clone(),
            origin,
            steps_left: Vec::new(),
            enabled: Vec::new(),
        }
    }

    fn group(&self) -> &Group {
        self.origin.map_or(&self.profile.contended, |origin| {
            &self.profile.groups[&origin]
        })
    }

    /// Whether a task's next step is one of those whose interleavings are to be equally likely.
    fn counts(&self, world: &World, task: TaskId) -> bool {
        let op = &world[task].op;
        let key = world.op_key(op);
        self.group().keys.contains(key)
            || op.kind == OpKind::Yield
            || self.profile.is_new(key) && !op.kind.is_glue()
    }

    fn steps_left(&mut self, world: &World, task: TaskId) -> &mut u32 {
        for task in &world.tasks[self.steps_left.len()..] {
            self.steps_left
                .push(self.group().counts.get(&task.lineage).copied().unwrap_or(0));
        }
        &mut self.steps_left[task.index()]
    }
}

impl Policy for Uniform {
    fn pick(&mut self, world: &mut World, rng: &mut Rng) -> Option<TaskId> {
        if self.profile.lets_pass(world) {
            return Some(world.current);
        }
        world.list_enabled(&mut self.enabled);
        let others = self
            .enabled
            .iter()
            .copied()
            .filter(|&task| !self.counts(world, task));
        if let Some(task) = others.clone().nth(rng.below(others.count())) {
            return Some(task);
        }
        self.steps_left(world, world.current);
        let weight = |task: &TaskId| self.steps_left[task.index()].max(1) as usize;
        let draw = rng.below(self.enabled.iter().map(weight).sum());
        let mut total = 0;
        let chosen = *self.enabled.iter().find(|task| {
            total += weight(task);
            total > draw
        })?;
        self.overruled(world, chosen);
        Some(chosen)
    }

    fn overruled(&mut self, world: &World, task: TaskId) {
        if self.counts(world, task) {
            let left = self.steps_left(world, task);
            *left = left.saturating_sub(1);
        }
    }
}
