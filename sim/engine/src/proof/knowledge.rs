//! What each task may know, as a hash: a loop's bound can come from any of it.
//!
//! Invariant: a task that has the same hash in two schedules took the same steps, idle rounds
//! aside, and was given its data by tasks of which the same holds.

use crate::op::{ObjectId, OpKind};
use crate::rng::mix;
use crate::world::{Event, Noun, World};

/// The data behind a primitive, which the engine cannot read.
#[derive(Clone, Copy, Default)]
struct Data {
    /// What those who wrote it knew, in their order.
    writers: u64,
    version: u64,
}

#[derive(Default)]
pub(super) struct Knowledge {
    tasks: Vec<u64>,
    objects: Vec<Data>,
}

impl Knowledge {
    pub fn clear(&mut self) {
        self.tasks.clear();
        self.objects.clear();
    }

    /// Takes in the step just ended, and gives what its task now knows. A step that `repeats` teaches nothing.
    pub fn after(&mut self, world: &World, event: &Event, repeats: bool) -> u64 {
        let (task, object) = (&world[event.task], &world[event.op.object]);
        self.objects.resize(world.objects.len(), Data::default());
        let mut knows = self.tasks.get(event.task.index()).copied().unwrap_or(0);
        if event.op.kind == OpKind::Start {
            knows = mix(knows, task.lineage);
        }
        let data = &mut self.objects[event.op.object.index()];
        if event.changed || !repeats {
            let step = world.op_key(&event.op) ^ u64::from(event.value);
            let learned = [step, event.seen, data.writers, world.clock.now];
            knows = learned.into_iter().fold(knows, mix);
        }
        // An atomic's value is seen whole, so it does not matter who wrote it.
        let has_data = object.noun != Noun::Atomic && event.op.object != ObjectId::NONE;
        let rewritten = std::mem::replace(&mut data.version, object.value) != object.value;
        if has_data && (event.changed || rewritten) {
            data.writers = mix(data.writers, knows);
        }
        // A task that is new here was spawned by this one.
        self.tasks.resize(world.tasks.len(), knows);
        self.tasks[event.task.index()] = knows;
        knows
    }
}
