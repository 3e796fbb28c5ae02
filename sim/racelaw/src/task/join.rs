//! Spawning, awaiting and aborting async tasks.
//!
//! Invariant: the result is read and written only in steps on the task's outcome, and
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

struct Status {
    identity: Identity,
    aborted: AtomicBool,
    finished: AtomicBool,
}

struct Slot<T> {
    result: Option<Result<T, JoinError>>,
    waker: Option<Waker>,
}

/// Awaits a task's result. Dropping it lets the task run on.
pub struct JoinHandle<T> {
    task: AbortHandle,
    slot: Arc<Bound<Slot<T>>>,
    site: Site,
    is_joined: bool,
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
    if !ops::is_simulated() {
        super::outside("racelaw::task::spawn");
    }
    let site = Location::caller();
    let status = Arc::new(Status {
        identity: Identity::new(""),
        aborted: false.into(),
        finished: false.into(),
    });
    let slot = Arc::new(Bound::new(Slot {
        result: None,
        waker: None,
    }));
    let body = {
        let (status, slot) = (status.clone(), slot.clone());
        move || {
            ops::token_step(site);
            let result = drive(future, || status.aborted.load(Relaxed), site).ok_or(JoinError(()));
            let noun = ops::current_task().map_or(ops::Noun::Object, ops::task_noun);
            ops::step(&status.identity, noun, OpKind::Complete, true, site);
            status.finished.store(true, Relaxed);
            let waker = std::mem::replace(
                &mut *slot.get(),
                Slot {
                    result: Some(result),
                    waker: None,
                },
            )
            .waker;
            waker.into_iter().for_each(Waker::wake);
        }
    };
    let task = ops::spawn(name.into(), 0, Box::new(body), site);
    JoinHandle {
        task: AbortHandle { task, status },
        slot,
        site,
        is_joined: false,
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
        self.check(Location::caller())
    }

    /// A number for the task that is the same in every schedule.
    #[cfg(feature = "tokio")]
    pub(crate) fn lineage(&self) -> Option<u64> {
        ops::task_lineage(self.task)
    }

    fn check(&self, site: Site) -> bool {
        ops::step(
            &self.status.identity,
            ops::task_noun(self.task),
            OpKind::IsFinished,
            false,
            site,
        );
        let finished = self.status.finished.load(Relaxed);
        if finished {
            ops::changed();
        }
        finished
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
        if self.task.check(self.site) {
            self.is_joined = true;
            return Poll::Ready(
                self.slot
                    .get()
                    .result
                    .take()
                    .expect("a JoinHandle is not polled after it completes"),
            );
        }
        let waker = context.waker().clone();
        let _replaced = self.slot.get().waker.replace(waker);
        Poll::Pending
    }
}

impl<T> Drop for JoinHandle<T> {
    /// The later of this and the task's completion runs the result's destructor, so the two race.
    fn drop(&mut self) {
        if std::mem::needs_drop::<T>() && !self.is_joined {
            let AbortHandle { task, status } = &self.task;
            ops::step(
                &status.identity,
                ops::task_noun(*task),
                OpKind::Release,
                true,
                self.site,
            );
        }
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
