//! Which steps of a long schedule a reader needs.
//!
//! Those are the last steps of the tasks to blame, the steps on either side of each
//! preemption, the faults, and the nearest steps of other tasks that conflict with these.

use super::trace::is_silent;
use crate::op::{Access, Op, OpKind, TaskId};
use crate::world::{Event, World};

/// A schedule with no more steps to tell than this is shown whole.
const SHORT: usize = 16;
const MOST_ANCHORS: usize = 8;
const LAST_STEPS: usize = 3;
const NEAREST_RIVALS: usize = 2;
pub(super) const MOST_NOTES: usize = 24;

pub(super) struct Focus<'a> {
    pub tasks: &'a [TaskId],
    /// The operations that those tasks could not take.
    pub waited_for: &'a [Op],
    pub preemptions: &'a [(u32, TaskId)],
    /// How many steps came before the failure.
    pub end: usize,
}

/// Whether a step is about more than the coming and going of tasks.
fn is_telling(world: &World, event: &Event) -> bool {
    !is_silent(world, event)
        && !matches!(
            event.op.kind,
            OpKind::Start | OpKind::Complete | OpKind::Exit | OpKind::Spawn | OpKind::Join
        )
}

/// For each step: whether it is shown, and whether its task was preempted after it.
pub(super) fn select(world: &World, focus: &Focus<'_>) -> (Vec<bool>, Vec<bool>) {
    let events = &world.log.events;
    let (mut shown, mut preempted) = (vec![false; events.len()], vec![false; events.len()]);
    let telling = || (0..focus.end).filter(|&step| is_telling(world, &events[step]));
    let of = |task: TaskId| move |step: &usize| events[*step].task == task;
    let weighty =
        |step: &usize| is_telling(world, &events[*step]) && !events[*step].op.kind.is_glue();

    let mut anchors = Vec::new();
    for &(step, task) in focus.preemptions.iter().rev().take(MOST_ANCHORS) {
        let step = (step as usize).min(events.len());
        if let Some(last) = (0..step)
            .rev()
            .filter(of(task))
            .find(|&step| !is_silent(world, &events[step]))
        {
            (shown[last], preempted[last]) = (true, true);
        }
        anchors.extend((0..step).rev().filter(of(task)).find(weighty));
        anchors.extend((step..focus.end).filter(of(task)).find(weighty));
    }
    if telling().count() <= SHORT {
        telling().for_each(|step| shown[step] = true);
        return (shown, preempted);
    }
    for &task in focus.tasks.iter().take(MOST_ANCHORS) {
        anchors.extend(telling().rev().filter(of(task)).take(LAST_STEPS));
    }
    let is_choice =
        |&step: &usize| events[step].op.kind.access() == Access::Local && events[step].value != 0;
    anchors.extend(telling().rev().filter(is_choice).take(MOST_ANCHORS));

    for &anchor in &anchors {
        let Event { task, op, .. } = &events[anchor];
        let rivals = (0..anchor)
            .rev()
            .filter(weighty)
            .filter(|&step| events[step].task != *task && events[step].op.conflicts(op));
        rivals
            .take(NEAREST_RIVALS)
            .chain([anchor])
            .for_each(|step| shown[step] = true);
    }
    for op in focus.waited_for.iter().take(MOST_ANCHORS) {
        let uses = telling()
            .rev()
            .filter(|&step| events[step].op.object == op.object);
        uses.take(NEAREST_RIVALS)
            .for_each(|step| shown[step] = true);
    }
    (shown, preempted)
}
