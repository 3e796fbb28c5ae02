//! Waiting for other tasks: the parts of condition variables, barriers and channels.

use std::time::Duration;

use super::stepping::{Start, step_on};
use super::time::deadline_after;
use super::{Identity, Noun, OpKind, Site, TaskId};
use crate::op::Op;
use crate::run::Context;

/// The number of a step in its schedule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct StepId(u32);

/// The first step since the clock last moved.
///
/// Within one instant, a task that waits could as well have come later, and a proof tries that.
/// One that has waited since an earlier instant could not, so its primitive must let it be overtaken.
#[inline]
pub fn last_tick() -> StepId {
    StepId(Context::current().map_or(0, |context| context.state().world.clock.moved_at))
}

/// The step that was taken last, by any task.
pub fn last_step() -> Option<StepId> {
    Some(StepId(Context::current()?.state().world.this_step()))
}

/// Takes a step on a primitive whose data the caller keeps. `changes` says
/// whether the step may change that data; a task that only takes others is spinning.
pub fn step(
    identity: &Identity,
    noun: Noun,
    kind: OpKind,
    changes: bool,
    site: Site,
) -> Option<StepId> {
    let (mut world, _) = step_on(identity, noun, Start::With(0), kind, site)?;
    if changes {
        world.changed();
    }
    Some(StepId(world.this_step()))
}

/// Says that the step just taken did change its object after all.
pub fn changed() {
    if let Some(context) = Context::current() {
        context.state().world.changed();
    }
}

/// Makes the task's next [`wait`] block until [`resume`] is called with the id returned.
pub fn arm() -> Option<TaskId> {
    let world = &mut Context::current()?.state().world;
    let me = world.current;
    world[me].armed = true;
    Some(me)
}

/// Lets an armed task go on. One whose wait has timed out is left as it is.
pub fn resume(task: TaskId) {
    if let Some(context) = Context::current() {
        let world = &mut context.state().world;
        if task.index() < world.tasks.len() {
            world.resume(task);
        }
    }
}

/// Takes a step that conflicts with nothing, first blocking if the task is armed.
/// Gives `None` if `limit` ran out first, as a limit of zero does with no step at all.
pub fn wait(
    identity: &Identity,
    noun: Noun,
    kind: OpKind,
    limit: Option<Duration>,
    site: Site,
) -> Option<StepId> {
    let context = Context::current()?;
    let mut state = context.state();
    let object = state.world.resolve(identity, noun, 0);
    if limit == Some(Duration::ZERO) {
        let me = state.world.current;
        state.world.disarm(me);
        state.world[me].cause = None;
        return None;
    }
    let deadline = limit.map(|limit| deadline_after(&state.world, limit));
    let world = &mut context
        .wait(state, Op::new(kind, object, site), deadline)
        .world;
    world.changed();
    (!world[world.current].timed_out).then_some(StepId(world.this_step()))
}

/// Records that the step just taken could not have run before `cause`.
pub fn follow(cause: StepId) {
    if let Some(context) = Context::current() {
        context.state().world.follow(cause.0);
    }
}

/// Takes a step that joins an object's waiters, ready for [`wait`]. If that would
/// make `quorum` of them, resumes them all instead and gives `true`.
pub fn enlist(identity: &Identity, noun: Noun, quorum: usize, site: Site) -> Option<bool> {
    let (mut world, object) = step_on(identity, noun, Start::With(0), OpKind::Enlist, site)?;
    let complete = world.waiters(object).len() + 1 >= quorum;
    if complete {
        world.resume_all(object);
    } else {
        world.enlist(object);
    }
    world.changed();
    Some(complete)
}

/// Takes a step that leaves an object's waiters after a timeout. Gives `false` if a
/// notification took the task out first.
pub fn delist(identity: &Identity, noun: Noun, site: Site) -> bool {
    step(identity, noun, OpKind::TimeOut, true, site);
    Context::current().is_some_and(|context| {
        let world = &mut context.state().world;
        let me = world.current;
        let waiters = world.waiters_mut(world[me].op.object);
        waiters
            .iter()
            .position(|&waiter| waiter == me)
            .map(|index| waiters.remove(index))
            .is_some()
    })
}

/// Takes a `NotifyOne` or `NotifyAll` step. Which one waiter wakes is a choice.
pub fn notify(identity: &Identity, noun: Noun, kind: OpKind, site: Site) -> bool {
    let Some((mut world, object)) = step_on(identity, noun, Start::With(0), kind, site) else {
        return false;
    };
    if world.waiters(object).is_empty() {
        return true;
    }
    if kind == OpKind::NotifyAll {
        world.resume_all(object);
    } else {
        let chosen = world[world.current].value as usize;
        let waiter = world.waiters_mut(object).swap_remove(chosen);
        world.resume(waiter);
    }
    world.changed();
    true
}
