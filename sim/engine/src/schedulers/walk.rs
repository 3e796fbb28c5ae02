//! The random walk: any enabled task may go next, for a burst of steps.
//!
//! Each schedule draws how long its bursts are. Short ones find races that need fine
//! interleaving, and long ones those that need one task to get far ahead. A pick costs
//! the same whatever the number of tasks, and every schedule has some chance.

use super::Policy;
use crate::op::{FULL_STEP, OpKind, TaskId};
use crate::rng::Rng;
use crate::world::World;

/// The most steps in a burst, for each kind of schedule.
const BURSTS: [u32; 6] = [1, 4, 8, 16, 32, 64];

pub(crate) struct Walk {
    longest_burst: u32,
    spawns_first: bool,
}

impl Walk {
    /// A walk that draws at every step but glue.
    pub const FINE: Self = Self {
        longest_burst: 1,
        spawns_first: false,
    };
    /// The same, but tasks that are spawned in a row all start level.
    pub const LEVEL: Self = Self {
        longest_burst: 1,
        spawns_first: true,
    };

    pub fn new(rng: &mut Rng) -> Self {
        Self {
            longest_burst: BURSTS[rng.below(BURSTS.len())],
            spawns_first: false,
        }
    }
}

impl Policy for Walk {
    #[inline(always)]
    fn pick(&mut self, world: &mut World, rng: &mut Rng) -> Option<TaskId> {
        if self.spawns_first && world[world.current].op.kind == OpKind::Spawn {
            return Some(world.current);
        }
        world.burst = rng.below((FULL_STEP * self.longest_burst) as usize) as u32;
        world.random_enabled(rng)
    }
}
