//! Handles to tasks, real or simulated.

use std::any::Any;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::{fmt, io};

use tokio::task as real;

use crate::task as simulated;

#[derive(Clone, Debug)]
enum Either<Real, Simulated> {
    Real(Real),
    Simulated(Simulated),
}

macro_rules! either {
    ($value:expr, $inner:ident => $action:expr) => {
        match $value {
            Either::Real($inner) => $action,
            Either::Simulated($inner) => $action,
        }
    };
}

/// As [`tokio::task::JoinHandle`].
pub struct JoinHandle<T>(Either<real::JoinHandle<T>, simulated::JoinHandle<T>>);

/// As [`tokio::task::AbortHandle`].
#[derive(Clone, Debug)]
pub struct AbortHandle(Either<real::AbortHandle, simulated::AbortHandle>);

/// As [`tokio::task::JoinError`].
#[derive(Debug)]
pub struct JoinError(Either<real::JoinError, simulated::JoinError>);

impl<T> JoinHandle<T> {
    pub(super) fn real(task: real::JoinHandle<T>) -> Self {
        Self(Either::Real(task))
    }

    pub(super) fn simulated(task: simulated::JoinHandle<T>) -> Self {
        Self(Either::Simulated(task))
    }

    /// See [`AbortHandle::abort`].
    #[track_caller]
    pub fn abort(&self) {
        self.abort_handle().abort();
    }

    /// See [`AbortHandle::is_finished`].
    #[track_caller]
    pub fn is_finished(&self) -> bool {
        self.abort_handle().is_finished()
    }

    /// A handle that can abort the task from elsewhere.
    pub fn abort_handle(&self) -> AbortHandle {
        AbortHandle(match &self.0 {
            Either::Real(task) => Either::Real(task.abort_handle()),
            Either::Simulated(task) => Either::Simulated(task.abort_handle()),
        })
    }
}

impl<T> Future for JoinHandle<T> {
    type Output = Result<T, JoinError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let result = match &mut self.0 {
            Either::Real(task) => Pin::new(task).poll(context).map_err(Either::Real),
            Either::Simulated(task) => Pin::new(task).poll(context).map_err(Either::Simulated),
        };
        result.map_err(JoinError)
    }
}

impl<T> fmt::Debug for JoinHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JoinHandle").finish_non_exhaustive()
    }
}

impl AbortHandle {
    /// Drops the task's future in place of its next poll, unless it completes first.
    #[track_caller]
    pub fn abort(&self) {
        either!(&self.0, task => task.abort());
    }

    /// Whether the task has ended.
    #[track_caller]
    pub fn is_finished(&self) -> bool {
        either!(&self.0, task => task.is_finished())
    }
}

impl JoinError {
    /// Whether the task was aborted.
    pub fn is_cancelled(&self) -> bool {
        either!(&self.0, error => error.is_cancelled())
    }

    /// Whether the task panicked, which only a real one reports.
    pub fn is_panic(&self) -> bool {
        !self.is_cancelled()
    }

    /// What the task panicked with.
    pub fn try_into_panic(self) -> Result<Box<dyn Any + Send>, Self> {
        match self.0 {
            Either::Real(error) => error.try_into_panic().map_err(Either::Real),
            cancelled => Err(cancelled),
        }
        .map_err(Self)
    }

    /// What the task panicked with.
    ///
    /// # Panics
    /// If it was aborted.
    #[track_caller]
    pub fn into_panic(self) -> Box<dyn Any + Send> {
        self.try_into_panic().expect("the task panicked")
    }
}

impl fmt::Display for JoinError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        either!(&self.0, error => fmt::Display::fmt(error, f))
    }
}

impl std::error::Error for JoinError {}

impl From<JoinError> for io::Error {
    fn from(error: JoinError) -> Self {
        Self::other(error)
    }
}
