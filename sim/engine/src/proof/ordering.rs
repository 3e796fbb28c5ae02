//! Atomics with weaker orderings, on which real threads can see what no order of steps shows.

use super::history::History;
use crate::explain::describe_object;
use crate::op::Access;
use crate::world::World;

/// Why running every order would not be a proof, if the schedule just analysed shares such an atomic.
pub(super) fn weak_sharing(world: &World, history: &History) -> Option<String> {
    if !world.objects.iter().any(|object| object.weak) {
        return None;
    }
    let events = &world.log.events;
    let (_, shared) = (0..).zip(events).find(|&(step, event)| {
        let is_anothers = |earlier: u32| events[earlier as usize].task != event.task;
        world[event.op.object].weak
            && event.op.kind.access() != Access::Local
            && history.previous_use(step).is_some_and(is_anothers)
    })?;
    let atomic = describe_object(world, shared.op.object);
    Some(format!(
        "tasks share {atomic} through an ordering weaker than SeqCst, and only sequentially consistent orders were run"
    ))
}
