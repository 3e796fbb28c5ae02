//! The random walk: any enabled task may take the next step. It costs the same
//! whatever the number of tasks, and every schedule has some chance.

use super::Policy;
use crate::op::TaskId;
use crate::rng::Rng;
use crate::world::World;

/// One in this many glue steps gets a draw. The rest stay with their task.
const GLUE_ODDS: usize = 8;

pub(crate) struct Walk;

impl Policy for Walk {
    #[inline(always)]
    fn pick(&mut self, world: &mut World, rng: &mut Rng) -> Option<TaskId> {
        let current = world.current;
        if world[current].op.kind.is_glue() && !rng.one_in(GLUE_ODDS) && world.is_enabled(current) {
            return Some(current);
        }
        world.random_enabled(rng)
    }
}
