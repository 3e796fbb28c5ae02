//! Fibers: the stacks that tasks run on, and the switch between them.
//!
//! Invariant: a fiber is dropped only while it has no task. One whose task
//! cannot finish is leaked, so whatever borrows from its stack stays valid.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::ptr::NonNull;

use corosensei::stack::{DefaultStack, Stack};
use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::{Context, ballast, stacks};
use crate::op::TaskId;

/// A larger size would overflow when it is rounded up to pages.
pub(crate) const MOST_STACK: usize = usize::MAX / 2;

/// Why a fiber handed control back.
#[derive(Clone, Copy, Debug)]
pub(super) enum Handoff {
    /// Its task waits for its turn. The next step is this task's, if there is one.
    Switch(Option<TaskId>),
    /// Its task is over, and the fiber can take another.
    Done,
    /// Its task can never be resumed.
    Lost,
}

type Link = Yielder<(), Handoff>;

/// Suspends whichever fiber is running.
#[derive(Default)]
pub(super) struct Suspender(Cell<Option<NonNull<Link>>>);

impl Suspender {
    /// Hands control to the runner until it resumes this fiber.
    #[inline(always)]
    pub fn suspend(&self, handoff: Handoff) {
        let link = self.0.take().expect("only a task takes steps");
        // SAFETY: the link is set only while its fiber runs, and lives on that fiber's stack.
        unsafe { link.as_ref() }.suspend(handoff);
        self.0.set(Some(link));
    }

    /// As `suspend`, for a task in mid-panic: other tasks must not see the panic.
    #[cold]
    pub fn suspend_unwinding(&self, handoff: Handoff) {
        let hidden = ballast::hide_panics();
        self.suspend(handoff);
        hidden.reveal();
    }
}

pub(super) struct Fiber {
    coroutine: ManuallyDrop<Coroutine<(), Handoff, (), DefaultStack>>,
    /// The addresses at which a fault means that this stack overflowed.
    pub guard: Range<usize>,
    pub size: usize,
}

impl Fiber {
    /// No platform's guard page is larger.
    const GUARD_SIZE: usize = 64 * 1024;

    pub fn new(stack_size: usize) -> std::io::Result<Box<Self>> {
        let stack = stacks::take(stack_size)?;
        let limit = stack.limit().get();
        let coroutine = Coroutine::with_stack(stack, |link: &Link, ()| {
            while let Some(context) = Context::current() {
                context.suspender.0.set(Some(NonNull::from(link)));
                context.run_task();
                context.suspender.0.set(None);
                link.suspend(Handoff::Done);
            }
        });
        Ok(Box::new(Self {
            coroutine: ManuallyDrop::new(coroutine),
            guard: limit..limit + Self::GUARD_SIZE,
            size: stack_size,
        }))
    }

    #[inline(always)]
    pub fn resume(&mut self) -> Handoff {
        match self.coroutine.resume(()) {
            CoroutineResult::Yield(handoff) => handoff,
            CoroutineResult::Return(()) => Handoff::Done,
        }
    }
}

impl Drop for Fiber {
    fn drop(&mut self) {
        // SAFETY: a fiber with no task has nothing on its stack that needs dropping, and
        // the field is not used again.
        let coroutine = unsafe {
            self.coroutine.force_reset();
            ManuallyDrop::take(&mut self.coroutine)
        };
        stacks::give_back(self.size, coroutine.into_stack());
    }
}
