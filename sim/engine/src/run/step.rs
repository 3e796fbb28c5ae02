//! A task's side of a schedule: announce an operation, wait for its turn, take it.
//!
//! Invariant: the state is never borrowed while user code runs or a fiber is
//! suspended. The running task makes the scheduler's next decision itself, so it
//! switches stacks only when another task is chosen.

use std::cell::RefMut;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread;

use super::context::State;
use super::fiber::Handoff;
use super::panics::{Abandoned, message_of};
use super::{Context, Ending, signals};
use crate::op::{Move, ObjectId, Op, OpKind, Site, TaskId};
use crate::schedulers::Pick;
use crate::world::Panic;

/// A task that catches this many attempts to unwind it is doing so in a loop, and is leaked.
const MOST_UNWINDS: u32 = 64;

impl State {
    pub(super) fn stop_scheduling(&mut self) {
        (self.step_limit, self.world.burst) = (0, 0);
    }

    pub fn always_detours(&self) -> bool {
        self.world.abandoned || self.world.conditions.stalls > 0 || self.break_at.is_some()
    }

    fn break_if_asked(&self) {
        if self.break_at == Some(self.world.steps) && !self.world.abandoned {
            signals::trap_into_debugger();
        }
    }

    /// Records how the schedule ended.
    pub(super) fn end(&mut self, ending: Ending) {
        match (&self.ending, &ending) {
            (None, _) => self.ending = Some(ending),
            // A panic that was already unwinding is the cause of whatever ended the schedule.
            (Some(first), Ending::Panicked(panic))
                if first.may_follow_from(panic, self.world.steps) =>
            {
                self.ending = Some(ending);
            }
            _ => {}
        }
    }
}

impl Context {
    /// Takes one step, once the scheduler allows it.
    #[inline(always)]
    pub fn step<'a>(&'a self, state: RefMut<'a, State>, op: Op) -> RefMut<'a, State> {
        if self.detour.get() {
            drop(state);
            return self.step_by_detour(op.kind, op.object, op.site);
        }
        self.take(state, op)
    }

    /// Takes a step that waits, if the task is armed, until it is resumed or until `deadline`.
    /// A `Park` waits for its token instead.
    #[inline(always)]
    pub fn wait<'a>(
        &'a self,
        mut state: RefMut<'a, State>,
        op: Op,
        deadline: Option<u64>,
    ) -> RefMut<'a, State> {
        let detour = self.detour.get();
        if detour {
            drop(state);
            self.before(Op::new(op.kind, op.object, op.site));
            state = self.state();
        }
        let timer = match op.kind {
            OpKind::Park => {
                state.world.block_until_unparked();
                None
            }
            _ => state.world.block(deadline),
        };
        let mut state = self.take(state, op);
        if detour {
            state.break_if_asked();
        }
        if let Some(timer) = timer {
            state.world.clock.cancel(timer);
        }
        state
    }

    #[inline(never)]
    fn step_by_detour(&self, kind: OpKind, object: ObjectId, site: Site) -> RefMut<'_, State> {
        let op = Op::new(kind, object, site);
        self.before(op);
        self.take_watched(self.state(), op)
    }

    /// As `take`, and then stops in the debugger if this is the step asked for.
    #[inline(always)]
    fn take_watched<'a>(&'a self, state: RefMut<'a, State>, op: Op) -> RefMut<'a, State> {
        let state = self.take(state, op);
        state.break_if_asked();
        state
    }

    #[inline(always)]
    fn take<'a>(&'a self, mut state: RefMut<'a, State>, op: Op) -> RefMut<'a, State> {
        let me = state.world.current;
        // Copying the whole would read back what was just written piecemeal, and stall.
        let pending = &mut state.world[me].op;
        (pending.kind, pending.object, pending.site) = (op.kind, op.object, op.site);
        if state.world.commit_in_burst(op) {
            state.tape.push(Move::Task(me));
            return state;
        }
        self.take_when_picked(state)
    }

    #[inline(always)]
    fn take_when_picked<'a>(&'a self, mut state: RefMut<'a, State>) -> RefMut<'a, State> {
        let me = state.world.current;
        let next = self.decide(&mut state);
        if next == Some(me) {
            return state;
        }
        let unwinding = thread::panicking();
        state.world[me].unwinding = unwinding;
        drop(state);
        if unwinding {
            self.suspender.suspend_unwinding(Handoff::Switch(next));
        } else {
            self.suspender.suspend(Handoff::Switch(next));
        }
        if self.detour.get() {
            let op = self.state().world[me].op;
            self.unwind_if_abandoned(op);
        }
        self.state()
    }

    /// Commits the next step and says whose it is, or that the runner must take over.
    #[inline(never)]
    pub(super) fn decide(&self, state: &mut State) -> Option<TaskId> {
        let (scheduler, state) = self.scheduler(state);
        let world = &mut state.world;
        world.burst = 0;
        while world.steps < state.step_limit {
            match scheduler.pick(world) {
                Pick::Task(task) => {
                    state.tape.push(Move::Task(task));
                    let ways = world.ways(task);
                    world.commit(task);
                    if ways > 1 {
                        let value = scheduler.choose(world, ways);
                        state.tape.push(Move::Value(value));
                        world.commit_value(value);
                    } else {
                        world[task].value = 0;
                    }
                    return Some(task);
                }
                Pick::Idle if world.can_advance() => {
                    state.tape.push(Move::Advance);
                    world.advance();
                }
                Pick::Idle => return None,
                Pick::Halt => {
                    state.end(Ending::Halted);
                    return None;
                }
            }
        }
        state.end(Ending::Livelock);
        None
    }

    /// The steps that a task owes before `op`: its wake-ups, and its chance to stall.
    #[inline(never)]
    fn before(&self, op: Op) {
        if self.state().world.abandoned {
            self.unwind_if_abandoned(op);
        }
        // A waker may be called under a real lock, where no switch is safe, so it only leaves word.
        let mut state = self.state();
        let mut woken = std::mem::take(&mut state.wakes);
        self.detour.set(state.always_detours());
        while let Some(task) = woken.pop_front() {
            let token = state.world[task].token();
            state = self.take_watched(state, Op::new(OpKind::Unpark, token, op.site));
            state.world.give_token(task);
            if task != state.world.current {
                state.world.changed();
            }
        }
        if state.wakes.capacity() == 0 {
            state.wakes = woken;
        }
        let (me, stall) = (state.world.current, |kind| {
            Op::new(kind, ObjectId::NONE, op.site)
        });
        while state.world.conditions.stalls > 0 && op.kind.may_stall() && !state.world.abandoned {
            state = self.take_watched(state, stall(OpKind::Stall));
            if state.world[me].value == 0 {
                break;
            }
            state.world.stall();
            state = self.take_watched(state, stall(OpKind::Unstall));
        }
    }

    #[cold]
    fn unwind_if_abandoned(&self, op: Op) {
        if self.state().world.abandoned && !op.kind.is_cleanup() && !thread::panicking() {
            let mut state = self.state();
            let me = state.world.current;
            state.world[me].unwinds += 1;
            let refuses = state.world[me].unwinds > MOST_UNWINDS;
            drop(state);
            if refuses {
                self.leak_task();
            }
            resume_unwind(Box::new(Abandoned));
        }
    }

    /// Ends the schedule from inside a task. Returns only if the task is already unwinding.
    #[cold]
    pub fn end_schedule(&self, ending: Ending, object: ObjectId, site: Site) {
        let mut state = self.state();
        state.end(ending);
        state.stop_scheduling();
        drop(self.take(state, Op::new(OpKind::Yield, object, site)));
    }

    /// Stops the current task for good, without unwinding it.
    #[cold]
    pub fn leak_task(&self) -> ! {
        self.suspender.suspend_unwinding(Handoff::Lost);
        unreachable!("a lost task is never resumed");
    }

    /// Runs the current task from its start to its end.
    #[inline(always)]
    pub(super) fn run_task(&self) {
        let mut state = self.state();
        let me = state.world.current;
        let (start, body) = (state.world[me].op, state.world[me].body.take());
        let exit = Op::new(OpKind::Exit, state.world[me].end, start.site);
        drop(state);
        self.catching(me, move || {
            // Unwinding drops an unstarted body, so that its destructors run to their ends.
            if self.detour.get() {
                self.state().break_if_asked();
                self.unwind_if_abandoned(start);
            }
            body.expect("a task starts once")();
        });
        if self
            .state()
            .locals
            .get(me.index())
            .is_some_and(|locals| !locals.is_empty())
        {
            let finish = Op::new(OpKind::Finish, exit.object, exit.site);
            self.step(self.state(), finish).world.finish_early();
        }
        while let Some(local) = self.pop_local(me) {
            self.catching(me, move || drop(local));
        }
        self.step(self.state(), exit).world.finish();
    }

    fn pop_local(&self, task: TaskId) -> Option<super::context::Local> {
        self.state().locals.get_mut(task.index())?.pop()
    }

    #[inline(always)]
    fn catching(&self, task: TaskId, work: impl FnOnce()) {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(work))
            && !payload.is::<Abandoned>()
        {
            self.fail_with_panic(task, message_of(&*payload));
            // The payload's own destructor may panic too.
            std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(payload))));
        }
    }

    #[cold]
    fn fail_with_panic(&self, task: TaskId, message: Option<&str>) {
        let mut state = self.state();
        let steps = state.world.steps;
        // `resume_unwind` skips the hook, so its record may be missing or of an older panic.
        let recorded = state.world[task]
            .panic
            .take()
            .filter(|seen| message.is_none_or(|text| text == seen.message));
        let panic = recorded.unwrap_or_else(|| {
            let message = message.unwrap_or("a panic with no message").to_owned();
            Box::new(Panic {
                task,
                message,
                place: None,
                steps: steps + u32::from(state.world.abandoned),
            })
        });
        state.end(Ending::Panicked(panic));
        state.stop_scheduling();
    }
}
