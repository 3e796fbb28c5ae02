//! Fingerprints: a name for each step that holds across schedules.
//!
//! Invariant: two steps have one fingerprint exactly when the same task takes them
//! after the same causal past. Objects need no names, which is as well: they are
//! numbered by first use, and that differs from one schedule to the next.

use crate::op::{Access, Op, OpKind, TaskId};
use crate::rng::mix;
use crate::world::World;

/// For each kind of access to one object, the sum of the fingerprints of those made so far.
pub(super) type Sums = [u64; 4];

#[derive(Clone, Copy)]
pub(super) struct Print {
    /// The fingerprint of its task before it, and the sums of its object before it.
    pub task: u64,
    pub sums: Sums,
    /// Its own, which also covers the way that it went.
    pub own: u64,
}

#[derive(Default)]
pub(super) struct Fingerprints {
    pub steps: Vec<Print>,
    tasks: Vec<u64>,
    objects: Vec<Sums>,
    causes_read: usize,
}

/// The fingerprint of a step, whichever way it goes.
#[inline(always)]
pub(super) fn of(task: u64, access: Access, sums: &Sums) -> u64 {
    mix(task, access.sum_of_rivals(sums))
}

impl Fingerprints {
    pub fn rewind(&mut self) {
        self.steps.clear();
        self.tasks.clear();
        self.objects.clear();
        self.causes_read = 0;
    }

    /// Takes in the steps that have ended since the last call.
    pub fn catch_up(&mut self, world: &World) {
        self.tasks.extend(
            world.tasks[self.tasks.len()..]
                .iter()
                .map(|task| task.lineage),
        );
        self.objects.resize(world.objects.len(), [0; 4]);
        for (step, event) in world.log.events.iter().enumerate().skip(self.steps.len()) {
            let (task, sums) = (
                &mut self.tasks[event.task.index()],
                &mut self.objects[event.op.object.index()],
            );
            let access = event.op.kind.access();
            let mut rest = u64::from(event.value);
            while let Some(&(_, cause)) = world
                .log
                .causes
                .get(self.causes_read)
                .filter(|edge| edge.0 as usize <= step)
            {
                self.causes_read += 1;
                rest =
                    rest.wrapping_add(self.steps.get(cause as usize).map_or(0, |print| print.own));
            }
            let mut own = of(*task, access, sums);
            if rest != 0 {
                own = mix(own, rest);
            }
            self.steps.push(Print {
                task: *task,
                sums: *sums,
                own,
            });
            *task = own;
            if access != Access::Local {
                sums[access as usize] = sums[access as usize].wrapping_add(own);
            }
        }
    }

    /// The fingerprint that `task`'s pending operation would have if it ran now.
    pub fn pending(&self, task: TaskId, op: &Op) -> u64 {
        of(
            self.tasks[task.index()],
            op.kind.access(),
            &self.objects[op.object.index()],
        )
    }
}

/// Whether two steps of this kind can each be the first to overtake one step, in one schedule.
pub(super) fn can_overtake_together(kind: OpKind) -> bool {
    !matches!(kind.access(), Access::Write | Access::Local)
}
