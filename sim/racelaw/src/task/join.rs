//! Spawning, awaiting and aborting async tasks.
//!
//! Invariant: how a task ended is read and written only in steps on its status, and
//! the abort flag only in steps on its wake-up token, so a proof sees every race on them.

use std::fmt;
use std::panic::Location;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};

use racelaw_engine::ops::{self, Identity, OpKind, Site, TaskRef};

use super::executor::drive;
use crate::bound::Bound;
use crate::handover::{self, Taker};

struct Status {
    identity: Identity,
    aborted: AtomicBool,
    progress: Bound<Progress>,
}

enum Progress {
    /// With the waker of whoever awaits the result.
    Running(Option<Waker>),
    Ended(Result<(), JoinError>),
}

/// Awaits a task's result. Dropping it lets the task run on.
pub struct JoinHandle<T> {
    task: AbortHandle,
    result: Option<Taker<T>>,
    site: Site,
}

/// Aborts a task without owning its result.
#[derive(Clone)]
pub struct AbortHandle {
    task: TaskRef,
    status: Arc<Status>,
}

/// The task was aborted. One that panics fails its schedule instead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JoinError(());

impl JoinError {
    /// Always true.
    pub fn is_cancelled(&self) -> bool {
        true
    }

    /// Always false.
    pub fn is_panic(&self) -> bool {
        false
    }
}

impl fmt::Display for JoinError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("task was cancelled")
    }
}

impl std::error::Error for JoinError {}

/// Starts a task.
#[track_caller]
pub fn spawn<F>(future: F) -> JoinHandle<F::Output>
where
    F: Future + 'static,
{
    spawn_named("", future)
}

/// The same as [`spawn`]: all tasks of a simulation share one thread, so none needs to be `Send`.
#[track_caller]
pub fn spawn_local<F: Future + 'static>(future: F) -> JoinHandle<F::Output> {
    spawn(future)
}

/// Starts a task that traces call `name`.
#[track_caller]
pub fn spawn_named<F: Future + 'static>(
    name: impl Into<std::borrow::Cow<'static, str>>,
    future: F,
) -> JoinHandle<F::Output> {
    start(name.into(), false, future)
}

/// Starts a task. If it is `on_runtime`, its polls may not use tokio's `blocking_` methods.
#[track_caller]
pub(crate) fn start<F: Future + 'static>(
    name: std::borrow::Cow<'static, str>,
    on_runtime: bool,
    future: F,
) -> JoinHandle<F::Output> {
    if !ops::is_simulated() {
        super::outside("racelaw::task::spawn");
    }
    let site = Location::caller();
    let status = Arc::new(Status {
        identity: Identity::new(""),
        aborted: false.into(),
        progress: Bound::new(Progress::Running(None)),
    });
    let (giver, taker) = handover::ends();
    let body = {
        let status = status.clone();
        move || {
            ops::token_step(site);
            let aborted = || {
                let aborted = status.aborted.load(Relaxed);
                // A runtime that ends lets the destructors of its tasks block.
                if on_runtime {
                    ops::set_on_runtime(!aborted);
                }
                aborted
            };
            let output = drive(future, aborted, site);
            let end = output.map(|output| giver.give(output)).ok_or(JoinError(()));
            let noun = ops::current_task().map_or(ops::Noun::Object, ops::task_noun);
            ops::step(&status.identity, noun, OpKind::Complete, true, site);
            let before = std::mem::replace(&mut *status.progress.get(), Progress::Ended(end));
            if let Progress::Running(Some(waker)) = before {
                waker.wake();
            }
        }
    };
    let task = ops::spawn(name, 0, Box::new(body), site);
    JoinHandle {
        task: AbortHandle { task, status },
        result: Some(taker),
        site,
    }
}

impl AbortHandle {
    /// Drops the task's future in place of its next poll, unless it completes first.
    #[track_caller]
    pub fn abort(&self) {
        ops::abort(self.task, Location::caller());
        self.status.aborted.store(true, Relaxed);
    }

    /// Whether the task has completed, or has been aborted and its future dropped.
    #[track_caller]
    pub fn is_finished(&self) -> bool {
        self.end(Location::caller()).is_some()
    }

    /// A number for the task that is the same in every schedule.
    #[cfg(feature = "tokio")]
    pub(crate) fn lineage(&self) -> Option<u64> {
        ops::task_lineage(self.task)
    }

    /// Blocks the calling thread until the task has ended, unless it is that task.
    #[cfg(feature = "tokio")]
    #[track_caller]
    pub(crate) fn await_end(&self) {
        if ops::current_task() != Some(self.task) {
            ops::join(self.task, Location::caller());
        }
    }

    /// Takes a step that sees how the task ended, if it has.
    fn end(&self, site: Site) -> Option<Result<(), JoinError>> {
        ops::step(
            &self.status.identity,
            ops::task_noun(self.task),
            OpKind::IsFinished,
            false,
            site,
        );
        let Progress::Ended(end) = &*self.status.progress.get() else {
            return None;
        };
        ops::changed();
        Some(end.clone())
    }
}

impl<T> JoinHandle<T> {
    /// See [`AbortHandle::abort`].
    #[track_caller]
    pub fn abort(&self) {
        self.task.abort();
    }

    /// See [`AbortHandle::is_finished`].
    #[track_caller]
    pub fn is_finished(&self) -> bool {
        self.task.is_finished()
    }

    /// A handle that can abort the task from elsewhere.
    pub fn abort_handle(&self) -> AbortHandle {
        self.task.clone()
    }
}

impl<T> Future for JoinHandle<T> {
    type Output = Result<T, JoinError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let Some(end) = self.task.end(self.site) else {
            let waiting = Progress::Running(Some(context.waker().clone()));
            let _replaced = std::mem::replace(&mut *self.task.status.progress.get(), waiting);
            return Poll::Pending;
        };
        let result = self.result.take();
        let result = result
            .expect("a JoinHandle is not polled after it completes")
            .take();
        Poll::Ready(end.and(result.ok_or(JoinError(()))))
    }
}

impl<T> fmt::Debug for JoinHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JoinHandle").finish_non_exhaustive()
    }
}

impl fmt::Debug for AbortHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AbortHandle").finish_non_exhaustive()
    }
}
