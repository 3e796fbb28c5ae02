//! Whether a proof had anything to order. One that had not is the mark of an import left as std's.

use crate::op::{ObjectId, OpKind, TaskId};
use crate::world::{Noun, World};

/// The most that any schedule of a search has shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Substance {
    #[default]
    NoSteps,
    /// There are several tasks, and they are only started and joined.
    NothingShared,
    Some,
}

impl Substance {
    /// Takes in the schedule just run.
    pub(super) fn observe(&mut self, world: &World) {
        if *self != Self::Some {
            *self = Self::of(world).max(*self);
        }
    }

    fn of(world: &World) -> Self {
        match world.tasks.len() {
            // A task's first and last steps are taken whatever the body does.
            1 if world.steps <= 2 => Self::NoSteps,
            2.. if !shares_something(world) => Self::NothingShared,
            _ => Self::Some,
        }
    }
}

fn shares_something(world: &World) -> bool {
    let mut first_users: Vec<Option<TaskId>> = vec![None; world.objects.len()];
    world.log.events.iter().any(|event| {
        let object = event.op.object;
        match (event.op.kind, world[object].noun) {
            // These reach another task through the clock, its end or its token.
            (OpKind::Sleep | OpKind::Park | OpKind::Unpark | OpKind::IsFinished, _) => true,
            // These hand over a result.
            (OpKind::Complete | OpKind::Release, _) | (_, Noun::Task(_)) => false,
            _ if object == ObjectId::NONE => false,
            _ => *first_users[object.index()].get_or_insert(event.task) != event.task,
        }
    })
}
