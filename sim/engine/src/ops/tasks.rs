//! Starting, joining, parking and yielding.

use std::any::Any;
use std::borrow::Cow;
use std::rc::Rc;
use std::time::Duration;

use super::stepping::context_for;
use super::time::deadline_after;
use super::{OpKind, Site, TaskId};
use crate::op::{NO_TOKEN, ObjectId, Op};
use crate::run::{Context, MOST_STACK};
use crate::world::{Alarm, Noun, Status, World};

/// A task of one schedule. In any other it names nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TaskRef(pub(super) u64);

impl TaskRef {
    pub(super) fn of(world: &World, task: TaskId) -> Self {
        Self(world.first_serial + u64::from(world[task].end.0))
    }

    pub(super) fn find(self, world: &World) -> Option<TaskId> {
        match world[world.by_serial(self.0)?].noun {
            Noun::Task(task) => Some(task),
            _ => None,
        }
    }
}

/// The running task.
pub fn current_task() -> Option<TaskRef> {
    let world = &Context::current()?.state().world;
    Some(TaskRef::of(world, world.current))
}

/// The name that a task was given, or an empty one.
pub fn task_name(task: TaskRef) -> Option<Cow<'static, str>> {
    let world = &Context::current()?.state().world;
    Some(world[task.find(world)?].name.clone())
}

/// A number for a task that is the same in every schedule.
pub fn task_lineage(task: TaskRef) -> Option<u64> {
    let world = &Context::current()?.state().world;
    Some(world[task.find(world)?].lineage)
}

/// Marks the running task as on an async runtime, or as off it, and gives its old mark.
pub fn set_on_runtime(on_runtime: bool) -> bool {
    Context::current().is_some_and(|context| {
        let world = &mut context.state().world;
        let me = world.current;
        std::mem::replace(&mut world[me].on_runtime, on_runtime)
    })
}

/// What a trace calls an object that belongs to `task`.
pub fn task_noun(task: TaskRef) -> Noun {
    let task = Context::current().and_then(|context| task.find(&context.state().world));
    task.map_or(Noun::Object, Noun::Task)
}

/// Starts a task. An empty name means none. Its stack is the search's usual one, or `stack_size` if that is more.
///
/// # Panics
/// Outside a simulation.
pub fn spawn(
    name: Cow<'static, str>,
    stack_size: usize,
    body: Box<dyn FnOnce()>,
    site: Site,
) -> TaskRef {
    let context = Context::current().expect("tasks are spawned inside a simulation");
    let mut state = context.state();
    let world = &mut state.world;
    let lineage = world.next_lineage();
    let child = world.add_task(name, lineage, site, body);
    world[child].cause = Some(world.this_step());
    world[child].stack_size = stack_size.min(MOST_STACK);
    world.activity.changes += 1;
    let (task, end) = (TaskRef::of(world, child), world[child].end);
    // The step comes after the spawn, so that the child can run before whatever follows.
    // It never unwinds the parent, which must learn of every child that borrows from it.
    context
        .step(state, Op::new(OpKind::Spawn, end, site))
        .world
        .changed();
    task
}

/// Waits for a task to end. Gives `false` if it is no task of this schedule.
pub fn join(task: TaskRef, site: Site) -> bool {
    wait_for(task, false, site)
}

/// Waits for a task's body to return, as a scope does. Its thread-locals may be dropped later.
pub fn join_body(task: TaskRef, site: Site) -> bool {
    wait_for(task, true, site)
}

#[inline(always)]
fn wait_for(task: TaskRef, early: bool, site: Site) -> bool {
    let Some(context) = context_for(OpKind::Join, site) else {
        return false;
    };
    let mut state = context.state();
    let Some(task) = task.find(&state.world) else {
        return false;
    };
    let (me, end) = (state.world.current, state.world[task].end);
    let returned = |world: &World| world[task].returned.filter(|_| early);
    if state.world[task].status != Status::Finished && returned(&state.world).is_none() {
        state.world[me].joins_early = early;
        state.world.enlist(end);
    }
    let world = &mut context
        .wait(state, Op::new(OpKind::Join, end, site), None)
        .world;
    world.follow(returned(world).unwrap_or(world[end].value as u32));
    world.changed();
    true
}

/// Takes a step that sees whether a task's body has returned.
pub fn is_finished(task: TaskRef, site: Site) -> Option<bool> {
    let context = context_for(OpKind::IsFinished, site)?;
    let state = context.state();
    let task = task.find(&state.world)?;
    let end = state.world[task].end;
    let world = &mut context
        .step(state, Op::new(OpKind::IsFinished, end, site))
        .world;
    let finished = world[task].status == Status::Finished || world[task].returned.is_some();
    world.saw(finished.into());
    Some(finished)
}

/// Lets other tasks run. What follows may touch state that the engine cannot see.
pub fn yield_now(site: Site) -> bool {
    let Some(context) = Context::current() else {
        return false;
    };
    let op = Op::new(OpKind::Yield, ObjectId::UNSEEN, site);
    context.step(context.state(), op).world.activity.yields += 1;
    true
}

/// Waits for the task's wake-up token and takes it, or waits until `limit` has passed.
pub fn park(limit: Option<Duration>, site: Site) -> bool {
    let Some(context) = Context::current() else {
        return false;
    };
    let mut state = context.state();
    let world = &mut state.world;
    let (me, token) = (world.current, world[world.current].token());
    let timer = limit.map(|limit| {
        world
            .clock
            .set(deadline_after(world, limit), Alarm::Unpark(me))
    });
    let world = &mut context
        .wait(state, Op::new(OpKind::Park, token, site), None)
        .world;
    world.set_state(token, NO_TOKEN);
    if let Some(timer) = timer {
        world.clock.cancel(timer);
    }
    true
}

/// Gives a task its wake-up token.
pub fn unpark(task: TaskRef, site: Site) {
    give_token(task, OpKind::Unpark, site);
}

/// Wakes a task in order to abort it. Unlike a plain wake-up, it matters much when this comes.
pub fn abort(task: TaskRef, site: Site) {
    give_token(task, OpKind::Abort, site);
}

fn give_token(task: TaskRef, kind: OpKind, site: Site) {
    let Some(context) = context_for(kind, site) else {
        return;
    };
    let state = context.state();
    let Some(task) = task.find(&state.world) else {
        return;
    };
    let token = state.world[task].token();
    let world = &mut context.step(state, Op::new(kind, token, site)).world;
    if world[token].state != 0 {
        world.changed();
    }
    world.give_token(task);
}

/// The running task's own value for `key`, made by `init` on first use and dropped when the task ends.
pub fn task_local(key: usize, init: &mut dyn FnMut() -> Rc<dyn Any>) -> Option<Rc<dyn Any>> {
    let context = Context::current()?;
    let mut state = context.state();
    let me = state.world.current.index();
    if state.locals.len() <= me {
        state.locals.resize_with(me + 1, Vec::new);
    }
    if let Some((_, value)) = state.locals[me].iter().find(|(known, _)| *known == key) {
        return Some(value.clone());
    }
    drop(state);
    let value = init();
    context.state().locals[me].push((key, value.clone()));
    Some(value)
}

/// Leaves a marker under `key` for the rest of the task's end, so that its value is not made again.
pub fn retire_task_local(key: usize) {
    if let Some(mut state) = Context::current().map(Context::state) {
        let me = state.world.current.index();
        // Values are dropped from the back, so the markers go last.
        state.locals[me].insert(0, (key, Rc::new(())));
    }
}
