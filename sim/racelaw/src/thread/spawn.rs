//! Starting threads.

use std::borrow::Cow;
use std::io;
use std::panic::Location;

use racelaw_engine::ops::{self, TaskRef};

use super::current::{Thread, Which};
use super::handles::{JoinHandle, Running};
use crate::handover::{self, Taker};

/// As [`std::thread::Builder`].
#[derive(Debug, Default)]
#[must_use = "a builder does nothing until it spawns"]
pub struct Builder {
    name: Cow<'static, str>,
    stack_size: Option<usize>,
}

impl Builder {
    /// A builder with no settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the thread, in traces too.
    pub fn name(self, name: String) -> Self {
        self.called(name.into())
    }

    pub(crate) fn called(self, name: Cow<'static, str>) -> Self {
        Self { name, ..self }
    }

    /// Sets the size of the stack. A task gets at least [`Explorer::stack_size`](crate::Explorer::stack_size).
    pub fn stack_size(self, size: usize) -> Self {
        Self {
            stack_size: Some(size),
            ..self
        }
    }

    /// Starts the thread.
    #[track_caller]
    pub fn spawn<F, T>(self, work: F) -> io::Result<JoinHandle<T>>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        if !ops::is_simulated() {
            return self.real().spawn(work).map(JoinHandle::real);
        }
        let (thread, task, result) = self.simulate(work, |body| body);
        let running = Running::Simulated(task, result);
        Ok(JoinHandle { thread, running })
    }

    pub(super) fn real(self) -> std::thread::Builder {
        let named = Some(self.name)
            .filter(|name| !name.is_empty())
            .map(Cow::into_owned);
        let builder = named
            .into_iter()
            .fold(std::thread::Builder::new(), std::thread::Builder::name);
        self.stack_size
            .into_iter()
            .fold(builder, std::thread::Builder::stack_size)
    }

    /// Starts a task. `detach` vouches that what its body borrows will last.
    #[track_caller]
    pub(super) fn simulate<'a, T: 'a>(
        self,
        work: impl FnOnce() -> T + 'a,
        detach: impl FnOnce(Box<dyn FnOnce() + 'a>) -> Box<dyn FnOnce()>,
    ) -> (Thread, TaskRef, Taker<T>) {
        let (giver, taker) = handover::ends();
        let body = detach(Box::new(move || giver.give(work())));
        let stack_size = self.stack_size.unwrap_or(0);
        let task = ops::spawn(self.name.clone(), stack_size, body, Location::caller());
        (Thread(Which::Simulated(task, self.name)), task, taker)
    }
}

/// Starts a thread.
#[track_caller]
pub fn spawn<F, T>(work: F) -> JoinHandle<T>
where
    F: FnOnce() -> T + Send + 'static,
    T: Send + 'static,
{
    Builder::new().spawn(work).expect("failed to spawn thread")
}
