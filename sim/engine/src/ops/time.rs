//! The virtual clock, as tasks see it.

use std::task::Waker;
use std::time::Duration;

use super::wakers::task_of;
use super::{OpKind, Site};
use crate::op::{ObjectId, Op};
use crate::run::Context;
use crate::world::{Alarm, World};

/// A span too long for the clock ends at the end of time, which never comes.
pub(super) fn deadline_after(world: &World, span: Duration) -> u64 {
    world
        .clock
        .now
        .saturating_add(u64::try_from(span.as_nanos()).unwrap_or(u64::MAX))
}

/// The virtual time since the schedule began.
pub fn now() -> Option<Duration> {
    Some(Duration::from_nanos(
        Context::current()?.state().world.clock.now,
    ))
}

/// Blocks the task while `span` passes.
pub fn sleep(span: Duration, site: Site) -> bool {
    if span.is_zero() {
        return super::yield_now(site);
    }
    let Some(context) = Context::current() else {
        return false;
    };
    let mut state = context.state();
    let me = state.world.current;
    state.world[me].armed = true;
    let deadline = deadline_after(&state.world, span);
    context
        .wait(
            state,
            Op::new(OpKind::Sleep, ObjectId::NONE, site),
            Some(deadline),
        )
        .world
        .changed();
    true
}

/// Calls a waker when the clock reaches a deadline, unless it is dropped first.
#[derive(Debug)]
pub struct Timer {
    /// Tells the timer's schedule from later ones.
    schedule: u64,
    number: u32,
}

impl Timer {
    /// Sets a timer for `span` from now, which is not zero.
    pub fn set(span: Duration, waker: &Waker, site: Site) -> Option<Self> {
        let context = Context::current()?;
        let task = task_of(waker, &context.state().world);
        let alarm = task.map(Alarm::Unpark).unwrap_or_else(|| {
            let waker = waker.clone();
            let call = Box::new(move || {
                // The waker is a combinator's, whose state the engine cannot see.
                drop(context.step(
                    context.state(),
                    Op::new(OpKind::Poll, ObjectId::UNSEEN, site),
                ));
                waker.wake();
            });
            Alarm::Wake {
                call,
                lineage: context.state().world.next_lineage(),
                site,
            }
        });
        let world = &mut context.state().world;
        let number = world.clock.set(deadline_after(world, span), alarm);
        Some(Self {
            schedule: world.first_serial,
            number,
        })
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        let Some(context) = Context::current() else {
            return;
        };
        let mut state = context.state();
        if state.world.first_serial == self.schedule {
            let alarm = state.world.clock.cancel(self.number);
            drop(state);
            drop(alarm);
        }
    }
}
