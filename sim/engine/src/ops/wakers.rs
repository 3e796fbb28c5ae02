//! Wakers and polls.
//!
//! Invariant: a waker's data is a number, never a pointer, so a waker that is
//! cloned, leaked, kept past its schedule or sent to another thread is harmless.

#![allow(unsafe_code)]

use std::task::{RawWaker, RawWakerVTable, Waker};

use super::{OpKind, Site, TaskId, TaskRef};
use crate::op::{NO_TOKEN, ObjectId, Op};
use crate::run::Context;
use crate::world::World;

static VTABLE: RawWakerVTable =
    RawWakerVTable::new(|data| RawWaker::new(data, &VTABLE), wake, wake, |_| {});

fn task_behind(data: *const (), world: &World) -> Option<TaskId> {
    // On a 32-bit target the data holds only the low half of the serial.
    let offset = data.addr().wrapping_sub(world.first_serial as usize);
    TaskRef(world.first_serial.wrapping_add(offset as u64)).find(world)
}

fn wake(data: *const ()) {
    let Some(context) = Context::current() else {
        return;
    };
    let mut state = context.state();
    if let Some(task) = task_behind(data, &state.world) {
        // Some primitives call their wakers in a random order, which must not reach the schedule.
        let lineage = |task: TaskId| state.world[task].lineage;
        let is_earlier = |&other: &TaskId| lineage(other) <= lineage(task);
        if state.wakes.back().is_none_or(is_earlier) {
            state.wakes.push_back(task);
        } else {
            let place = state.wakes.partition_point(is_earlier);
            state.wakes.insert(place, task);
        }
        context.detour.set(true);
    }
}

pub(super) fn task_of(waker: &Waker, world: &World) -> Option<TaskId> {
    task_behind(waker.data(), world).filter(|_| std::ptr::eq(waker.vtable(), &VTABLE))
}

/// A waker that unparks `task`.
pub fn waker(task: TaskRef) -> Waker {
    // SAFETY: no function of the table dereferences the data, and all are thread-safe.
    unsafe { Waker::new(std::ptr::without_provenance(task.0 as usize), &VTABLE) }
}

/// Takes the step that precedes a poll. A future may touch state that the engine
/// cannot see, so polls conflict with one another unless the law vouches otherwise.
pub fn poll_step(site: Site) {
    if let Some(context) = Context::current() {
        let mut state = context.state();
        let me = state.world.current;
        // The task's end is the one object that no other task writes.
        let object = if context.seams_only {
            state.world[me].end
        } else {
            ObjectId::UNSEEN
        };
        state.world.activity.yields += 1;
        drop(context.step(state, Op::new(OpKind::Poll, object, site)));
    }
}

/// Takes a step that is ordered against the task's wake-ups, without waiting for one.
pub fn token_step(site: Site) {
    if let Some(context) = Context::current() {
        let state = context.state();
        let token = state.world[state.world.current].token();
        drop(context.step(state, Op::new(OpKind::Poll, token, site)));
    }
}

/// Waits to be woken, after a poll that was pending.
pub fn await_wake(site: Site) {
    let Some(context) = Context::current() else {
        return;
    };
    let mut state = context.state();
    let me = state.world.current;
    if state.wakes.len() != 1 || state.wakes[0] != me {
        drop(state);
        super::park(None, site);
        return;
    }
    // A task that wakes only itself is yielding: one step gives it the token and takes it back.
    state.wakes.clear();
    context.detour.set(state.always_detours());
    let token = state.world[me].token();
    context
        .step(state, Op::new(OpKind::Yield, token, site))
        .world
        .set_state(token, NO_TOKEN);
}
