//! The thread seam.

use std::thread;

use crate::Real;

/// A way to start threads.
pub trait Spawn: Send + Sync + 'static {
    /// The handle of a running thread.
    type Handle<T: Send + 'static>: Join<T>;

    /// Starts a thread. Traces call it `name`.
    #[track_caller]
    fn spawn_named<T: Send + 'static>(
        name: &'static str,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Self::Handle<T>;

    /// Starts a thread with no name of its own.
    #[track_caller]
    fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Self::Handle<T> {
        Self::spawn_named("spawned", work)
    }
}

/// A thread that can be waited for.
pub trait Join<T>: Send {
    /// Waits for the thread's result. If the thread panicked, so does this.
    #[track_caller]
    fn join(self) -> T;
}

impl Spawn for Real {
    type Handle<T: Send + 'static> = thread::JoinHandle<T>;

    fn spawn_named<T: Send + 'static>(
        name: &'static str,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> thread::JoinHandle<T> {
        let started = thread::Builder::new().name(name.to_owned()).spawn(work);
        started.expect("the operating system refused a thread")
    }
}

impl<T> Join<T> for thread::JoinHandle<T> {
    fn join(self) -> T {
        thread::JoinHandle::join(self).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
