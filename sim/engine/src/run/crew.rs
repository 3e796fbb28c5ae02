//! The crew: resumes each task's fiber when it is picked, and unwinds those left at the end.
//!
//! Invariant: when `run` returns, every task has finished, been unwound or been leaked.

use super::fiber::{Fiber, Handoff};
use super::{Context, Ending, Pending, signals};
use crate::op::{OpKind, TaskId};
use crate::world::{Detail, Status};

/// Destructors that take more steps than this are waiting for something that will not come.
const UNWINDING_STEPS: usize = 100_000;

/// The fibers of one worker.
#[derive(Default)]
pub(super) struct Fibers {
    /// The fiber of each task that has started and not finished.
    busy: Vec<Option<Box<Fiber>>>,
    #[expect(
        clippy::vec_box,
        reason = "fibers move between the two lists at every start and end"
    )]
    idle: Vec<Box<Fiber>>,
    /// How many stacks have been given up for lost.
    pub leaks: usize,
}

pub(super) struct Crew<'a> {
    pub context: &'a Context,
    pub fibers: &'a mut Fibers,
    /// For a task that asks for no more.
    pub stack_size: usize,
}

impl Crew<'_> {
    /// Runs one schedule, and lists the tasks that it left unfinished.
    pub fn run(mut self, pending: &mut Vec<Pending>) {
        self.fibers.busy.clear();
        self.follow_scheduler();
        if self.context.state().world.alive > 0 {
            self.abandon(pending);
        }
    }

    fn task_ids(&self) -> impl DoubleEndedIterator<Item = TaskId> + use<> {
        self.context.state().world.task_ids()
    }

    fn follow_scheduler(&mut self) {
        let context = self.context;
        let mut next = context.decide(&mut context.state());
        while let Some(task) = next {
            next = match self.resume(task) {
                Handoff::Switch(next) => next,
                Handoff::Done if context.state().world.alive > 0 => {
                    context.decide(&mut context.state())
                }
                Handoff::Done | Handoff::Lost => None,
            };
        }
    }

    #[inline(always)]
    fn resume(&mut self, task: TaskId) -> Handoff {
        let fiber = match self.fibers.busy.get_mut(task.index()) {
            Some(Some(fiber)) => fiber,
            _ => match self.assign_fiber(task) {
                Some(fiber) => fiber,
                None => return self.lose(task),
            },
        };
        signals::set_guard(&fiber.guard);
        let handoff = fiber.resume();
        match handoff {
            Handoff::Switch(_) => {}
            Handoff::Done => self
                .fibers
                .idle
                .extend(self.fibers.busy[task.index()].take()),
            Handoff::Lost => return self.lose(task),
        }
        handoff
    }

    fn assign_fiber(&mut self, task: TaskId) -> Option<&mut Box<Fiber>> {
        let Fibers { busy, idle, .. } = self.fibers;
        if busy.len() <= task.index() {
            busy.resize_with(task.index() + 1, || None);
        }
        let size = self.context.state().world[task].stack_size;
        let size = size.max(self.stack_size);
        let spare = idle.iter().rposition(|fiber| fiber.size == size);
        match spare.map_or_else(|| Fiber::new(size), |spare| Ok(idle.swap_remove(spare))) {
            Ok(fiber) => Some(busy[task.index()].insert(fiber)),
            Err(error) => {
                self.context.state().end(Ending::NoStack(error.to_string()));
                None
            }
        }
    }

    /// Gives a task up without running any more of it.
    #[cold]
    fn lose(&mut self, task: TaskId) -> Handoff {
        let mut state = self.context.state();
        state.world[task].status = Status::Finished;
        std::mem::forget(state.world[task].body.take());
        std::mem::forget(state.locals.get_mut(task.index()).map(std::mem::take));
        std::mem::forget(
            self.fibers
                .busy
                .get_mut(task.index())
                .and_then(Option::take),
        );
        self.fibers.leaks += 1;
        Handoff::Lost
    }

    /// Unwinds the unfinished tasks. Their destructors still wait for one another's locks.
    #[cold]
    fn abandon(&mut self, pending: &mut Vec<Pending>) {
        let mut state = self.context.state();
        let body_returned = state.world[TaskId::MAIN].status == Status::Finished;
        state.end(if body_returned {
            Ending::Leak
        } else {
            Ending::Deadlock
        });
        state.stop_scheduling();
        let world = &mut state.world;
        let unfinished = world
            .task_ids()
            .filter(|&task| world[task].status != Status::Finished);
        pending.extend(unfinished.map(|task| Pending {
            task,
            op: world[task].op,
            enabled: world.is_enabled(task),
        }));
        let (steps, detail) = (world.steps, world.detail);
        world.abandoned = true;
        world.detail = Detail::Choices;
        self.context.detour.set(true);
        drop(state);

        let mut turns = UNWINDING_STEPS + 16 * pending.len();
        while turns > 0 {
            let before = turns;
            for task in self.task_ids().rev() {
                while turns > 0 && self.grant_turn(task, steps) {
                    turns -= 1;
                    // One that yields is waiting for another, so it goes to the back.
                    let waits = matches!(self.resume(task), Handoff::Switch(_))
                        && !self.context.state().world[task].op.kind.is_cleanup();
                    if waits {
                        break;
                    }
                }
            }
            let world = &mut self.context.state().world;
            if turns == before {
                if !world.can_advance() {
                    break;
                }
                world.advance();
                turns -= 1;
            }
        }

        for task in self.task_ids() {
            let mut state = self.context.state();
            if state.world[task].status != Status::Finished {
                if let Some(panic) = state.world[task]
                    .panic
                    .take()
                    .filter(|_| state.world[task].unwinding)
                {
                    state.end(Ending::Panicked(panic));
                }
                drop(state);
                self.lose(task);
            }
        }
        self.context.state().world.detail = detail;
    }

    /// Lets `task` take its step if it can, or start to unwind if it has not.
    fn grant_turn(&mut self, task: TaskId, steps: u32) -> bool {
        let world = &mut self.context.state().world;
        let must_unwind = !world[task].unwinding && !world[task].op.kind.is_cleanup();
        if world[task].status == Status::Finished || !(must_unwind || world.is_enabled(task)) {
            return false;
        }
        if must_unwind || world[task].op.kind == OpKind::Start {
            world.disarm(task);
        }
        world.commit(task);
        world[task].value = 0;
        // Unwinding is no part of the schedule.
        world.steps = steps;
        true
    }
}
