//! Handles to threads, and parking.

use std::borrow::Cow;
use std::panic::Location;
use std::time::Duration;

use racelaw_engine::ops::{self, TaskRef};

/// The fault of a wait that ends although nothing woke it.
pub(crate) const SPURIOUS_WAKE_UP: &str = "a spurious wake-up";

/// As [`std::thread::Thread`].
#[derive(Clone, Debug)]
pub struct Thread(pub(super) Which);

#[derive(Clone, Debug)]
pub(super) enum Which {
    Real(std::thread::Thread),
    Simulated(TaskRef, Cow<'static, str>),
}

/// As [`std::thread::ThreadId`]. A task has the same one in every schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ThreadId(Id);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Id {
    Real(std::thread::ThreadId),
    Simulated(Option<u64>),
}

impl Thread {
    /// The thread's identity.
    pub fn id(&self) -> ThreadId {
        ThreadId(match &self.0 {
            Which::Real(thread) => Id::Real(thread.id()),
            Which::Simulated(task, _) => Id::Simulated(ops::task_lineage(*task)),
        })
    }

    /// The name that its builder gave it.
    pub fn name(&self) -> Option<&str> {
        match &self.0 {
            Which::Real(thread) => thread.name(),
            Which::Simulated(_, name) => Some(&**name).filter(|name| !name.is_empty()),
        }
    }

    /// Ends the thread's current or next [`park`].
    #[inline]
    #[track_caller]
    pub fn unpark(&self) {
        match &self.0 {
            Which::Real(thread) => thread.unpark(),
            Which::Simulated(task, _) => ops::unpark(*task, Location::caller()),
        }
    }
}

/// The calling thread.
pub fn current() -> Thread {
    Thread(match ops::current_task() {
        Some(task) => Which::Simulated(task, ops::task_name(task).unwrap_or_default()),
        None => Which::Real(std::thread::current()),
    })
}

/// Waits until the thread has been unparked. Returning sooner is a fault.
#[inline]
#[track_caller]
pub fn park() {
    if !ops::fault(SPURIOUS_WAKE_UP) && !ops::park(None, Location::caller()) {
        std::thread::park();
    }
}

/// As [`park`], for at most `limit`.
#[track_caller]
pub fn park_timeout(limit: Duration) {
    if limit.is_zero() && ops::is_simulated() {
        current().unpark();
        ops::park(None, Location::caller());
    } else if !ops::fault(SPURIOUS_WAKE_UP) && !ops::park(Some(limit), Location::caller()) {
        std::thread::park_timeout(limit);
    }
}
