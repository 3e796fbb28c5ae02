//! Revisiting: repeat an earlier schedule up to a step that is seldom reached, and go on from there.
//!
//! A path that only some schedules take may hide a race of its own. This spends
//! schedules on that race, and not on finding the path again.

use std::sync::Arc;

use super::Policy;
use crate::op::TaskId;
use crate::rng::Rng;
use crate::world::World;

/// An earlier schedule, up to where a task enters a window.
#[derive(Clone)]
pub(crate) struct Witness {
    /// Each step's task, and the way that it went.
    pub(super) steps: Arc<[(TaskId, u32)]>,
    pub(super) length: usize,
    /// The task that has just reached the window.
    pub(super) task: TaskId,
    pub entropy: u32,
}

pub(crate) struct Revisit<P> {
    witness: Witness,
    value: Option<u32>,
    then: P,
}

impl<P> Revisit<P> {
    pub fn new(witness: Witness, then: P) -> Self {
        Self {
            witness,
            value: None,
            then,
        }
    }
}

impl<P: Policy> Policy for Revisit<P> {
    fn pick(&mut self, world: &mut World, rng: &mut Rng) -> Option<TaskId> {
        let next = self.witness.steps[..self.witness.length].get(world.steps as usize);
        let next = next.filter(|&&(task, _)| world.is_enabled(task));
        self.value = next.map(|&(_, value)| value);
        match next {
            Some(&(task, _)) => {
                self.then.overruled(world, task);
                Some(task)
            }
            None => self.then.pick(world, rng),
        }
    }

    fn choose(&mut self, _: &World, ways: u32) -> Option<u32> {
        self.value.filter(|&value| value < ways)
    }
}
