//! The random walk: any enabled task may go next, for a burst of steps.
//!
//! Each schedule draws how long its bursts are. Short ones find races that need fine
//! interleaving, and long ones those that need one task to get far ahead. A pick costs
//! the same whatever the number of tasks, and every schedule has some chance.

use super::Policy;
use crate::op::{FULL_STEP, TaskId};
use crate::rng::Rng;
use crate::world::World;

/// The most steps in a burst, for each kind of schedule.
const BURSTS: [u32; 6] = [1, 4, 8, 16, 32, 64];

pub(crate) struct Walk {
    longest_burst: u32,
}

impl Walk {
    /// A walk that draws at every step but glue.
    pub const FINE: Self = Self { longest_burst: 1 };

    pub fn new(rng: &mut Rng) -> Self {
        Self {
            longest_burst: BURSTS[rng.below(BURSTS.len())],
        }
    }
}

impl Policy for Walk {
    #[inline(always)]
    fn pick(&mut self, world: &mut World, rng: &mut Rng) -> Option<TaskId> {
        world.burst = rng.below((FULL_STEP * self.longest_burst) as usize) as u32;
        world.random_enabled(rng)
    }
}
