//! How a task finds the simulation that it runs in.
//!
//! Invariant: the thread's context pointer, and the scheduler pointer inside the
//! context, are set only for the duration of [`Context::enter`], which borrows
//! both. No reference to either is kept past the engine call that fetched it.

#![allow(unsafe_code)]

use std::any::Any;
use std::cell::{Cell, RefCell, RefMut};
use std::collections::VecDeque;
use std::ptr::NonNull;
use std::rc::Rc;

use super::fiber::Suspender;
use super::monitor::Tape;
use super::runner::Ending;
use crate::op::TaskId;
use crate::schedulers::Scheduler;
use crate::world::{Detail, Log, World};

thread_local! {
    static CURRENT: Cell<Option<NonNull<Context>>> = const { Cell::new(None) };
}

/// A task's own value of a `thread_local!`, under that key's address.
pub(crate) type Local = (usize, Rc<dyn Any>);

/// The mutable part of a simulation.
pub(crate) struct State {
    pub world: World,
    pub(super) tape: Tape,
    pub(super) ending: Option<Ending>,
    /// Tasks whose wakers were called during the current step.
    pub wakes: VecDeque<TaskId>,
    /// The thread-locals of each task, for as many tasks as have any.
    pub locals: Vec<Vec<Local>>,
    pub(super) step_limit: u32,
    pub(super) break_at: Option<u32>,
}

pub(crate) struct Context {
    state: RefCell<State>,
    scheduler: Cell<Option<NonNull<dyn Scheduler>>>,
    pub(super) suspender: Suspender,
    /// Whether the next step has more to do than be scheduled.
    pub detour: Cell<bool>,
    /// Whether polls are known to touch only what the engine sees.
    pub seams_only: bool,
}

impl Context {
    pub(super) fn new(tape: Tape) -> Self {
        let state = State {
            world: World::new(),
            tape,
            ending: None,
            wakes: VecDeque::new(),
            locals: Vec::new(),
            step_limit: 0,
            break_at: None,
        };
        Self {
            state: RefCell::new(state),
            scheduler: Cell::new(None),
            suspender: Suspender::default(),
            detour: Cell::new(false),
            seams_only: false,
        }
    }

    /// The simulation that the caller runs in. The reference must not be stored.
    #[inline(always)]
    pub fn current() -> Option<&'static Self> {
        // SAFETY: the pointer is set only while `enter` borrows the context, and every
        // caller runs inside that call. A task that is still suspended when `enter`
        // returns is leaked by the runner and never runs again.
        CURRENT.get().map(|context| unsafe { context.as_ref() })
    }

    /// Adds to a list of the log, if the caller's schedule is being run in order to explain it.
    pub fn write_down(
        text: impl FnOnce() -> String,
        list: fn(&mut Log) -> &mut Vec<(u32, String)>,
    ) {
        let is_explained = |context: &&Self| context.state().world.detail == Detail::Notes;
        if let Some(context) = Self::current().filter(is_explained) {
            let text = text();
            let world = &mut context.state().world;
            let step = world.this_step();
            list(&mut world.log).push((step, text));
        }
    }

    /// Makes this the thread's simulation, under `scheduler`, while `run` runs.
    pub(super) fn enter(&self, scheduler: &mut (dyn Scheduler + 'static), run: impl FnOnce()) {
        struct Leave<'a>(&'a Context);
        impl Drop for Leave<'_> {
            fn drop(&mut self) {
                CURRENT.set(None);
                self.0.scheduler.set(None);
            }
        }
        let _leave = Leave(self);
        self.scheduler.set(Some(NonNull::from(scheduler)));
        CURRENT.set(Some(NonNull::from(self)));
        run();
    }

    /// The scheduler. Borrowing `State` for as long keeps the reference unique.
    #[inline(always)]
    pub(super) fn scheduler<'a>(
        &self,
        state: &'a mut State,
    ) -> (&'a mut dyn Scheduler, &'a mut State) {
        let mut scheduler = self
            .scheduler
            .get()
            .expect("steps are taken inside `enter`");
        // SAFETY: `enter` holds the only other reference and does not use it.
        (unsafe { scheduler.as_mut() }, state)
    }

    #[inline(always)]
    pub fn state(&self) -> RefMut<'_, State> {
        self.state.borrow_mut()
    }

    pub(super) fn try_state(&self) -> Option<RefMut<'_, State>> {
        self.state.try_borrow_mut().ok()
    }

    pub(super) fn state_mut(&mut self) -> &mut State {
        self.state.get_mut()
    }
}
