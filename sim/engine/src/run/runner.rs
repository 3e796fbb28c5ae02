//! The runner: takes a body through one schedule after another.
//!
//! Invariant: when `run` returns, every task has finished, been unwound or been
//! leaked, and nothing of the schedule reaches the next one.

use std::panic::Location;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::fiber::{Fiber, Handoff};
use super::monitor::{Monitor, Move, Tape};
use super::{Context, signals};
use crate::op::{ObjectId, Op, OpKind, TaskId};
use crate::schedulers::Scheduler;
use crate::world::{Conditions, Detail, Panic, Status, World};

/// Destructors that take more steps than this are waiting for something that will not come.
const UNWINDING_STEPS: usize = 100_000;

/// The body, and the settings that all its schedules share.
#[derive(Clone)]
pub(crate) struct Setup {
    pub body: Arc<dyn Fn() + Send + Sync>,
    pub origin: &'static Location<'static>,
    pub conditions: Conditions,
    pub max_steps: u32,
    pub stack_size: usize,
    pub seams_only: bool,
    pub shrinks: bool,
    pub watchdog: Option<Duration>,
    pub stop: Option<Arc<AtomicBool>>,
    pub progress: Option<Arc<AtomicU64>>,
}

impl Setup {
    pub fn should_stop(&self) -> bool {
        self.stop.as_ref().is_some_and(|stop| stop.load(Relaxed))
    }

    pub fn report_progress(&self, schedules: u64) {
        if let Some(progress) = &self.progress {
            progress.fetch_add(schedules, Relaxed);
        }
    }
}

/// How a schedule ended.
#[derive(Clone, Debug)]
pub(crate) enum Ending {
    Finished,
    Panicked(Box<Panic>),
    Deadlock,
    /// The body returned, and a task could not finish.
    Leak,
    Livelock,
    /// The scheduler gave up on it.
    Halted,
    /// It used a lock whose data an earlier schedule may have changed.
    Outlived(ObjectId),
    /// The operating system had no stack to give.
    NoStack(String),
}

impl Ending {
    /// Whether `panic`, which reached the top of its task later, began before this ending.
    pub(super) fn may_follow_from(&self, panic: &Panic, steps: u32) -> bool {
        match self {
            Self::Panicked(first) => panic.steps < first.steps,
            Self::Deadlock | Self::Leak | Self::Livelock => panic.steps <= steps,
            _ => false,
        }
    }
}

/// What an unfinished task was about to do when its schedule ended.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pending {
    pub task: TaskId,
    pub op: Op,
    pub enabled: bool,
}

pub(crate) struct Runner {
    pub setup: Rc<Setup>,
    /// The unfinished tasks of the last schedule.
    pub pending: Vec<Pending>,
    /// How many stacks have been given up for lost.
    pub leaks: usize,
    context: Context,
    monitor: Arc<Monitor>,
    /// The fiber of each task that has started and not finished.
    fibers: Vec<Option<Box<Fiber>>>,
    #[expect(
        clippy::vec_box,
        reason = "fibers move between the two lists at every start and end"
    )]
    idle: Vec<Box<Fiber>>,
}

impl Runner {
    pub(super) fn new(setup: Setup, monitor: Arc<Monitor>) -> Self {
        Self {
            context: Context::new(Tape::new(monitor.clone()), setup.seams_only),
            setup: Rc::new(setup),
            pending: Vec::new(),
            leaks: 0,
            monitor,
            fibers: Vec::new(),
            idle: Vec::new(),
        }
    }

    /// The last schedule as it ended.
    pub fn world(&mut self) -> &mut World {
        &mut self.context.state_mut().world
    }

    /// The choices of the last schedule.
    pub fn moves(&self) -> Vec<Move> {
        self.monitor.moves()
    }

    /// Makes schedules stop in the debugger once they have taken this many steps.
    pub fn break_at(&mut self, step: Option<u32>) {
        self.context.state_mut().break_at = step;
    }

    /// Gives the next schedule a number that its supervisor can report.
    pub fn label(&self, label: u64) {
        self.monitor.label.store(label, Relaxed);
    }

    pub fn run(
        &mut self,
        scheduler: &mut (dyn Scheduler + 'static),
        conditions: Conditions,
        detail: Detail,
    ) -> Ending {
        let setup = self.setup.clone();
        let state = self.context.state_mut();
        state.world.reset(conditions, detail);
        state.tape.rewind();
        state.wakes.clear();
        state.step_limit = setup.max_steps;
        state.world.add_task(
            "main".into(),
            0,
            setup.origin,
            Box::new(move || (setup.body)()),
        );
        let detour = state.always_detours();
        self.context.detour.set(detour);
        self.pending.clear();
        self.fibers.clear();

        let phase = self.monitor.phase.load(Relaxed);
        self.monitor.entropy.store(conditions.entropy, Relaxed);
        self.monitor.phase.store(phase + 1, Relaxed);
        let mut crew = Crew {
            context: &self.context,
            fibers: &mut self.fibers,
            idle: &mut self.idle,
            leaks: &mut self.leaks,
            stack_size: self.setup.stack_size,
        };
        self.context.enter(scheduler, || {
            crew.follow_scheduler();
            if crew.context.state().world.alive > 0 {
                crew.abandon(&mut self.pending);
            }
        });
        self.monitor.phase.store(phase + 2, Relaxed);
        self.context
            .state_mut()
            .ending
            .take()
            .unwrap_or(Ending::Finished)
    }
}

/// The fibers of a schedule in progress.
struct Crew<'a> {
    context: &'a Context,
    fibers: &'a mut Vec<Option<Box<Fiber>>>,
    #[expect(clippy::vec_box, reason = "as in `Runner`")]
    idle: &'a mut Vec<Box<Fiber>>,
    leaks: &'a mut usize,
    stack_size: usize,
}

impl Crew<'_> {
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
        let fiber = match self.fibers.get_mut(task.index()) {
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
            Handoff::Done => self.idle.extend(self.fibers[task.index()].take()),
            Handoff::Lost => return self.lose(task),
        }
        handoff
    }

    fn assign_fiber(&mut self, task: TaskId) -> Option<&mut Box<Fiber>> {
        if self.fibers.len() <= task.index() {
            self.fibers.resize_with(task.index() + 1, || None);
        }
        match self
            .idle
            .pop()
            .map_or_else(|| Fiber::new(self.stack_size), Ok)
        {
            Ok(fiber) => Some(self.fibers[task.index()].insert(fiber)),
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
        std::mem::forget(self.fibers.get_mut(task.index()).and_then(Option::take));
        *self.leaks += 1;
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
