//! Starting and joining threads.

use std::any::Any;
use std::borrow::Cow;
use std::panic::Location;
use std::sync::Arc;
use std::{fmt, io};

use racelaw_engine::ops::{self, TaskRef};

use super::current::{Thread, Which};
use crate::bound::Bound;

/// As [`std::thread::Builder`].
#[derive(Debug, Default)]
#[must_use = "a builder does nothing until it spawns"]
pub struct Builder {
    name: Cow<'static, str>,
    stack_size: Option<usize>,
}

/// As [`std::thread::JoinHandle`].
pub struct JoinHandle<T> {
    thread: Thread,
    running: Running<std::thread::JoinHandle<T>, T>,
    stand_in: fn() -> Option<T>,
}

pub(super) enum Running<Real, T> {
    Real(Real),
    Simulated(Task<T>),
}

/// A simulated thread, and where it leaves its result.
pub(super) struct Task<T> {
    pub task: TaskRef,
    /// Absent for a result of `()`, which saves an allocation.
    result: Option<Arc<Bound<Option<T>>>>,
}

impl<T> Task<T> {
    /// Gives `None` if the schedule was abandoned before the task could finish.
    #[track_caller]
    pub fn join(self) -> Option<T> {
        ops::join(self.task, Location::caller());
        self.result?.try_get()?.take()
    }

    #[track_caller]
    pub fn is_finished(&self) -> bool {
        ops::is_finished(self.task, Location::caller()).unwrap_or(true)
    }
}

pub(super) fn abandoned() -> Box<dyn Any + Send> {
    Box::new("the thread's schedule ended before it did")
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
        if ops::is_simulated() {
            let (thread, task) = self.simulate(work, unit::<T>().is_none(), |body| body);
            return Ok(JoinHandle {
                thread,
                running: Running::Simulated(task),
                stand_in: unit,
            });
        }
        let real = self.real().spawn(work)?;
        Ok(JoinHandle {
            thread: Thread(Which::Real(real.thread().clone())),
            running: Running::Real(real),
            stand_in: unit,
        })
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
        keeps_result: bool,
        detach: impl FnOnce(Box<dyn FnOnce() + 'a>) -> Box<dyn FnOnce()>,
    ) -> (Thread, Task<T>) {
        let result = keeps_result.then(|| Arc::new(Bound::new(None)));
        let slot = result.clone();
        let body = Box::new(move || {
            let value = work();
            if let Some(slot) = slot {
                *slot.get() = Some(value);
            }
        });
        let task = ops::spawn(
            self.name.clone(),
            self.stack_size.unwrap_or(0),
            detach(body),
            Location::caller(),
        );
        (
            Thread(Which::Simulated(task, self.name)),
            Task { task, result },
        )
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

impl<T> JoinHandle<T> {
    /// The thread.
    pub fn thread(&self) -> &Thread {
        &self.thread
    }

    /// Waits for the thread's result.
    #[track_caller]
    pub fn join(self) -> std::thread::Result<T> {
        match self.running {
            Running::Real(real) => real.join(),
            Running::Simulated(task) => task.join().or_else(self.stand_in).ok_or_else(abandoned),
        }
    }

    /// Whether the thread has ended.
    #[track_caller]
    pub fn is_finished(&self) -> bool {
        match &self.running {
            Running::Real(real) => real.is_finished(),
            Running::Simulated(task) => task.is_finished(),
        }
    }
}

/// `()` if that is what `T` is. Even an abandoned thread gives it, so a pool's destructor can join its workers.
fn unit<T: 'static>() -> Option<T> {
    (&mut Some(()) as &mut dyn Any)
        .downcast_mut::<Option<T>>()?
        .take()
}

impl<T> fmt::Debug for JoinHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JoinHandle").finish_non_exhaustive()
    }
}
