//! The uniform walk (Zhao et al., ASPLOS 2025): a task is drawn in proportion to the
//! steps that it has left, which makes every interleaving of those steps about as
//! likely. Only one group of contended steps counts, and all others are taken at once.
//!
//! Each task draws a wait that is shorter the more steps it has left, and the first to be
//! due goes next. Such waits have no memory, so only the task that ran need draw again.

use std::rc::Rc;

use super::profile::Group;
use super::{Policy, Profile};
use crate::op::{OpKind, TaskId};
use crate::rng::Rng;
use crate::world::World;

/// Steps that do not count rank above this, and the others this far below it as they are due.
const AT_ONCE: u64 = 1 << 63;
/// A task that was due while it could not run draws again, but no more than this many in one pick.
const MOST_REDRAWS: usize = 6;

pub(crate) struct Uniform {
    profile: Rc<Profile>,
    /// Which of the profile's groups counts. Past the last, all contended steps do.
    group: usize,
    steps_left: Vec<u32>,
    met: usize,
    /// The rank of the last step that counted.
    now: u64,
}

impl Uniform {
    pub fn new(profile: &Rc<Profile>, rng: &mut Rng) -> Self {
        Self {
            profile: profile.clone(),
            group: rng.below(3 * profile.groups.len()),
            steps_left: Vec::with_capacity(profile.most_tasks),
            met: 0,
            now: AT_ONCE - 1,
        }
    }

    #[inline(always)]
    fn group(&self) -> &Group {
        let group = self.profile.groups.get(self.group);
        group.unwrap_or(&self.profile.contended)
    }

    /// Whether a task's next step is one of those whose interleavings are to be equally likely.
    #[inline(always)]
    fn counts(&self, world: &World, task: TaskId) -> bool {
        let op = &world[task].op;
        let key = world.op_key(op);
        self.group().keys.contains(key)
            || op.kind == OpKind::Yield
            || self.profile.is_new(key) && !op.kind.is_glue()
    }

    #[inline(always)]
    fn steps_left(&mut self, world: &World, task: TaskId) -> &mut u32 {
        for task in &world.tasks[self.steps_left.len()..] {
            let role = self.profile.role_of(task);
            self.steps_left.push(self.group().passages.latest(role));
        }
        &mut self.steps_left[task.index()]
    }

    #[inline(always)]
    fn take_one(&mut self, world: &World, task: TaskId) {
        let left = self.steps_left(world, task);
        *left = left.saturating_sub(1);
    }

    #[inline(always)]
    fn draw(&mut self, world: &mut World, task: TaskId, rng: &mut Rng) {
        let rank = if self.counts(world, task) {
            let left = (*self.steps_left(world, task)).max(1);
            self.now.saturating_sub(rng.wait() / u64::from(left))
        } else {
            AT_ONCE | rng.next()
        };
        world.set_rank(task, rank);
    }
}

impl Policy for Uniform {
    fn pick(&mut self, world: &mut World, rng: &mut Rng) -> Option<TaskId> {
        if self.profile.lets_pass(world) {
            return Some(world.current);
        }
        for task in world.tasks_since(&mut self.met).chain([world.current]) {
            self.draw(world, task, rng);
        }
        let mut chosen = world.best_enabled()?;
        for _ in 0..MOST_REDRAWS {
            if !(self.now + 1..AT_ONCE).contains(&world[chosen].rank) {
                break;
            }
            self.draw(world, chosen, rng);
            chosen = world.best_enabled()?;
        }
        if world[chosen].rank < AT_ONCE {
            self.now = self.now.min(world[chosen].rank);
            self.take_one(world, chosen);
        }
        Some(chosen)
    }

    fn overruled(&mut self, world: &World, task: TaskId) {
        if self.counts(world, task) {
            self.take_one(world, task);
        }
    }
}
