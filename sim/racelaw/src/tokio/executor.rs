//! What stands in for a runtime: the list of tasks that end when it does.
//!
//! Invariant: spawns commute, so the list is sorted before anything depends on its order.

use std::cell::{Cell, RefCell};
use std::panic::Location;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use racelaw_engine::ops::{self, Identity, Noun, OpKind};
use tokio::runtime::{Builder, Handle};

use crate::per_schedule::PerSchedule;
use crate::task::{self, AbortHandle};

struct Runtime {
    identity: Identity,
    tasks: RefCell<Vec<AbortHandle>>,
    is_shut: Cell<bool>,
}

impl Default for Runtime {
    fn default() -> Self {
        Self {
            identity: Identity::new("runtime"),
            tasks: RefCell::default(),
            is_shut: Cell::new(false),
        }
    }
}

/// The schedule's runtime, just after a step on it.
#[track_caller]
fn runtime(kind: OpKind) -> Rc<Runtime> {
    std::thread_local!(static RUNTIME: PerSchedule<Rc<Runtime>> = PerSchedule::default());
    let runtime = RUNTIME.with(|runtime| runtime.with(|runtime| runtime.clone()));
    let runtime = runtime.expect("a simulation is running");
    ops::step(
        &runtime.identity,
        Noun::Object,
        kind,
        true,
        Location::caller(),
    );
    runtime
}

/// Makes a task end with the runtime, which may have ended already.
#[track_caller]
pub(super) fn adopt(task: AbortHandle) {
    let runtime = runtime(OpKind::Adopt);
    let late = runtime.is_shut.get().then(|| task.clone());
    runtime.tasks.borrow_mut().push(task);
    if let Some(task) = late {
        task.abort();
    }
}

/// Says whether the running task is on the runtime, until this is dropped. It holds the old answer.
pub(super) struct Mark(bool);

impl Mark {
    pub fn set(on_runtime: bool) -> Self {
        Self(ops::set_on_runtime(on_runtime))
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        ops::set_on_runtime(self.0);
    }
}

/// Whether the caller runs on a real runtime.
///
/// # Panics
/// If it does so inside a simulation, whose tasks and timers could never wake it.
#[track_caller]
pub(crate) fn in_real_runtime() -> bool {
    let real = Handle::try_current().is_ok();
    assert!(
        !(real && ops::is_simulated()),
        "a real tokio runtime cannot run inside a simulation; use `racelaw::tokio::block_on` in its place"
    );
    real
}

/// Runs `future` as `#[tokio::main]` would: when it completes, the tasks that
/// [`spawn`](super::spawn) started are aborted and waited for, so none is left as a leak.
///
/// # Panics
/// If it is called from async code on a runtime, as tokio's does.
#[track_caller]
pub fn block_on<F: IntoFuture>(future: F) -> F::Output {
    if !ops::is_simulated() {
        let real = Builder::new_current_thread().enable_all().build();
        let real = real.expect("the operating system refused a runtime");
        return real.block_on(future.into_future());
    }
    let mark = Mark::set(true);
    assert!(!mark.0, "cannot start a runtime from within a runtime");
    runtime(OpKind::Open).is_shut.set(false);
    let output = task::block_on(future);
    drop(mark);
    // A task may spawn others while it ends.
    loop {
        let runtime = runtime(OpKind::Shut);
        runtime.is_shut.set(true);
        let mut tasks = runtime.tasks.take();
        if tasks.is_empty() {
            return output;
        }
        tasks.sort_by_key(AbortHandle::lineage);
        for task in &tasks {
            task.abort();
        }
        for task in &tasks {
            task.await_end();
        }
    }
}

/// Blocks the calling thread on a future that needs no runtime, as the `blocking_` methods do.
///
/// # Panics
/// If it is called from async code on a runtime, as they do.
#[track_caller]
pub(super) fn blocking<F: Future>(future: F) -> F::Output {
    struct Unpark(std::thread::Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    if ops::is_simulated() {
        let mark = Mark::set(false);
        assert!(
            !mark.0,
            "cannot block the current thread from within a runtime; use `.await` or `spawn_blocking`"
        );
        return task::block_on(future);
    }
    // tokio makes that check only in its own `blocking_` methods.
    drop(tokio::sync::Mutex::new(()).blocking_lock());
    let waker = Waker::from(Arc::new(Unpark(std::thread::current())));
    let mut future = pin!(tokio::task::unconstrained(future));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => std::thread::park(),
        }
    }
}
