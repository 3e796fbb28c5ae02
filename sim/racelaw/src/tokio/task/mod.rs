//! tokio's tasks. In a simulation a task that panics fails the schedule, even if it is joined.

mod handles;
mod join_set;
mod local;

pub use ::tokio::task::*;
pub use handles::{AbortHandle, JoinError, JoinHandle};
pub use join_set::JoinSet;
pub use local::LocalKey;

use super::executor::{Mark, adopt, in_real_runtime};
use crate::is_simulated;

#[track_caller]
fn simulate<F: Future + 'static>(on_runtime: bool, future: F) -> JoinHandle<F::Output> {
    in_real_runtime();
    let task = crate::task::start("".into(), on_runtime, future);
    adopt(task.abort_handle());
    JoinHandle::simulated(task)
}

/// Starts a task.
#[track_caller]
pub fn spawn<F>(future: F) -> JoinHandle<F::Output>
where
    F: Future + Send + 'static,
    F::Output: Send + 'static,
{
    if is_simulated() {
        simulate(true, future)
    } else {
        JoinHandle::real(::tokio::spawn(future))
    }
}

/// Starts a task that need not be `Send`. A simulation needs no `LocalSet` for it.
#[track_caller]
pub fn spawn_local<F: Future + 'static>(future: F) -> JoinHandle<F::Output> {
    if is_simulated() {
        simulate(true, future)
    } else {
        JoinHandle::real(::tokio::task::spawn_local(future))
    }
}

/// Starts work that may block. In a simulation it is a task like any other.
#[track_caller]
pub fn spawn_blocking<F, R>(work: F) -> JoinHandle<R>
where
    F: FnOnce() -> R + Send + 'static,
    R: Send + 'static,
{
    if is_simulated() {
        simulate(false, async { work() })
    } else {
        JoinHandle::real(::tokio::task::spawn_blocking(work))
    }
}

/// Runs work that may block, on the calling task.
#[track_caller]
pub fn block_in_place<F: FnOnce() -> R, R>(work: F) -> R {
    // Only a tokio with its multi-threaded runtime has one, which then hides this.
    #[allow(dead_code)]
    fn block_in_place<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    if is_simulated() {
        let _mark = Mark::set(false);
        work()
    } else {
        #[allow(unused_imports)]
        use ::tokio::task::*;
        block_in_place(work)
    }
}

/// Lets other tasks run.
pub async fn yield_now() {
    if is_simulated() {
        crate::task::yield_now().await;
    } else {
        ::tokio::task::yield_now().await;
    }
}
