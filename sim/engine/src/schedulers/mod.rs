//! Schedulers: who decides which task takes the next step.
//!
//! Invariant: no decision depends on an address, on hash order or on real time.

mod fair;
mod hold;
mod learning;
mod pct;
mod pos;
mod profile;
mod revisit;
mod script;
mod uniform;
mod walk;

pub(crate) use fair::{Dice, Fair, Policy};
pub(crate) use hold::Hold;
pub(crate) use pct::Pct;
pub(crate) use pos::Pos;
pub(crate) use profile::Profile;
pub(crate) use revisit::{Revisit, Witness};
pub(crate) use script::{Exact, Guided, Recorder, default_task, would_preempt};
pub(crate) use uniform::Uniform;
pub(crate) use walk::Walk;

use crate::op::TaskId;
use crate::world::World;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pick {
    /// This task, which is enabled.
    Task(TaskId),
    /// No task: the clock moves if it can, and otherwise the schedule is over.
    Idle,
    /// Give up on this schedule.
    Halt,
}

impl From<Option<TaskId>> for Pick {
    #[inline(always)]
    fn from(task: Option<TaskId>) -> Self {
        task.map_or(Self::Idle, Self::Task)
    }
}

pub(crate) trait Scheduler {
    /// Decides the next step. `world.current` has just announced its operation, or ended.
    fn pick(&mut self, world: &mut World) -> Pick;

    /// Decides which of several ways the step just picked goes.
    fn choose(&mut self, world: &World, ways: u32) -> u32;
}
