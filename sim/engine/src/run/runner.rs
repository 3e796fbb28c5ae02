//! The runner: takes a body through one schedule after another.
//!
//! Invariant: nothing of one schedule reaches the next.

use std::panic::Location;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::crew::{Crew, Fibers};
use super::monitor::{Monitor, Tape};
use super::{Context, strays};
use crate::op::{Move, ObjectId, Op, TaskId};
use crate::schedulers::Scheduler;
use crate::world::{Conditions, Detail, Panic, World};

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
    /// It used a primitive that a thread outside it was using.
    HeldOutside(ObjectId),
    /// It did not panic, but a real thread that the body started has used a primitive.
    Strayed,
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

/// The stacks and tables that one runner leaves to the next.
pub(super) struct Gear {
    context: Context,
    monitor: Arc<Monitor>,
    fibers: Fibers,
}

impl Gear {
    pub fn new(monitor: Arc<Monitor>) -> Self {
        Self {
            context: Context::new(Tape::new(monitor.clone())),
            monitor,
            fibers: Fibers::default(),
        }
    }
}

pub(crate) struct Runner {
    pub setup: Rc<Setup>,
    /// The unfinished tasks of the last schedule.
    pub pending: Vec<Pending>,
    gear: Gear,
}

impl Runner {
    pub(super) fn new(setup: Setup, mut gear: Gear) -> Self {
        gear.context.seams_only = setup.seams_only;
        let mut runner = Self {
            setup: Rc::new(setup),
            pending: Vec::new(),
            gear,
        };
        runner.break_at(None);
        runner.label(0);
        runner.world().tallies = Default::default();
        runner
    }

    /// Whether no task has been leaked and no real thread started, so that it may take another job.
    pub fn is_clean(&self) -> bool {
        self.leaks() == 0 && !strays::noticed()
    }

    pub(super) fn into_gear(self) -> Option<Gear> {
        self.is_clean().then_some(self.gear)
    }

    /// How many stacks have been given up for lost.
    pub fn leaks(&self) -> usize {
        self.gear.fibers.leaks
    }

    /// The last schedule as it ended.
    pub fn world(&mut self) -> &mut World {
        &mut self.gear.context.state_mut().world
    }

    /// The choices of the last schedule.
    pub fn moves(&self) -> Vec<Move> {
        self.gear.monitor.moves()
    }

    /// Makes schedules stop in the debugger once they have taken this many steps.
    pub fn break_at(&mut self, step: Option<u32>) {
        self.gear.context.state_mut().break_at = step;
    }

    /// Gives the next schedule a number that its supervisor can report.
    pub fn label(&self, label: u64) {
        self.gear.monitor.label.store(label, Relaxed);
    }

    pub fn run(
        &mut self,
        scheduler: &mut (dyn Scheduler + 'static),
        conditions: Conditions,
        detail: Detail,
    ) -> Ending {
        let Gear {
            context,
            monitor,
            fibers,
        } = &mut self.gear;
        let (setup, state) = (self.setup.clone(), context.state_mut());
        state.world.reset(conditions, detail);
        state.tape.rewind();
        state.wakes.clear();
        (state.step_limit, state.world.max_steps) = (setup.max_steps, setup.max_steps);
        state.world.add_task(
            "main".into(),
            0,
            setup.origin,
            Box::new(move || (setup.body)()),
        );
        let detour = state.always_detours();
        context.detour.set(detour);
        self.pending.clear();

        let phase = monitor.phase.load(Relaxed);
        monitor.entropy.store(conditions.entropy, Relaxed);
        monitor.phase.store(phase + 1, Relaxed);
        let crew = Crew {
            context,
            fibers,
            stack_size: self.setup.stack_size,
        };
        context.enter(scheduler, || crew.run(&mut self.pending));
        monitor.phase.store(phase + 2, Relaxed);
        match context.state_mut().ending.take() {
            // What the tasks waited for may be what the stray was refused.
            None | Some(Ending::Deadlock | Ending::Leak | Ending::Livelock)
                if strays::noticed() =>
            {
                Ending::Strayed
            }
            ending => ending.unwrap_or(Ending::Finished),
        }
    }
}
