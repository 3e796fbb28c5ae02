//! Real threads that a body starts, which the scheduler cannot see.
//!
//! A thread inherits its parent's signal mask. So a worker blocks a signal that nothing
//! uses, and any other thread that has it blocked descends from a worker. Windows has no
//! such mark, and there nothing is noticed.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static ANY_WORKER: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_STRAY: Cell<Option<bool>> = const { Cell::new(None) };
}

/// Makes the calling thread a worker, whose children are strays.
pub(crate) fn mark_worker() {
    IS_STRAY.set(Some(false));
    ANY_WORKER.store(true, Relaxed);
    swap_mark(true);
}

/// For a primitive that is used outside a simulation.
///
/// # Panics
/// On a real thread that a body started. Its races would go unexplored, and the law would pass.
#[track_caller]
pub fn refuse_stray() {
    let is_stray = IS_STRAY.get();
    let is_stray = is_stray.unwrap_or_else(|| ANY_WORKER.load(Relaxed) && swap_mark(false));
    IS_STRAY.set(Some(is_stray));
    assert!(
        !is_stray || std::thread::panicking(),
        "this is a real thread, started inside a simulation that cannot schedule it; \
         start it with `racelaw::thread` in place of `std::thread`"
    );
}

/// Says whether the calling thread has the mark, and then gives it the mark if asked to.
#[cfg(unix)]
fn swap_mark(set: bool) -> bool {
    // SAFETY: both sets are live, and are initialised by the calls before they are read.
    unsafe {
        let [mut added, mut before]: [libc::sigset_t; 2] = std::mem::zeroed();
        libc::sigemptyset(&mut added);
        if set {
            libc::sigaddset(&mut added, libc::SIGVTALRM);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &added, &mut before);
        let blocks = |signal| libc::sigismember(&before, signal) == 1;
        // A thread that blocks every signal is not marked by that.
        blocks(libc::SIGVTALRM) && !blocks(libc::SIGXCPU)
    }
}

#[cfg(not(unix))]
fn swap_mark(_set: bool) -> bool {
    false
}
