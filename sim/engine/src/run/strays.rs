//! Real threads that a body starts, which the scheduler cannot see.
//!
//! A thread inherits its parent's signal mask. So a worker blocks a signal that nothing
//! uses, and any other thread that has it blocked descends from a worker. On Linux it also
//! spells its number in real-time signals, so that a stray can tell its search. Windows
//! has no such mark, and there nothing is noticed.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crate::op::{OpKind, Site};

/// Numbers are used again after this many workers.
const NUMBER_BITS: usize = 12;

static WORKERS: AtomicUsize = AtomicUsize::new(0);
/// For each worker's number, whether a thread that descends from it has been refused.
static NOTICED: [AtomicBool; 1 << NUMBER_BITS] = [const { AtomicBool::new(false) }; _];

#[derive(Clone, Copy)]
enum Kind {
    Unknown,
    Plain,
    Worker(usize),
    Stray(usize),
}

thread_local! {
    static KIND: Cell<Kind> = const { Cell::new(Kind::Unknown) };
}

/// Makes the calling thread a worker, whose children are strays.
pub(super) fn mark_worker() {
    // A stray that cannot read its worker's number reads 0.
    let number = 1 + WORKERS.fetch_add(1, Relaxed) % (NOTICED.len() - 1);
    NOTICED[number].store(false, Relaxed);
    KIND.set(Kind::Worker(number));
    mask::write(number);
}

/// Whether the calling worker has a stray that was refused.
#[inline]
pub(super) fn noticed() -> bool {
    matches!(KIND.get(), Kind::Worker(number) if NOTICED[number].load(Relaxed))
}

/// For a step of `kind` that is asked for outside a simulation.
///
/// # Panics
/// On a real thread that a body started, unless the step may be a destructor's. Either way
/// its search is inconclusive: that thread's races would go unexplored.
pub fn refuse_stray(kind: OpKind, site: Site) {
    if let Kind::Unknown = KIND.get() {
        let number = (WORKERS.load(Relaxed) > 0).then(mask::read).flatten();
        KIND.set(number.map_or(Kind::Plain, Kind::Stray));
    }
    if let Kind::Stray(number) = KIND.get() {
        NOTICED[number].store(true, Relaxed);
        assert!(
            kind.is_cleanup() || std::thread::panicking(),
            "{site} is reached by a real thread, started inside a simulation that cannot schedule it; \
             start it with `racelaw::thread` in place of `std::thread`"
        );
    }
}

#[cfg(unix)]
mod mask {
    use std::ffi::c_int;
    use std::{mem, ptr};

    /// Each bit of a number, with the signal that stands for it.
    fn digits() -> impl Iterator<Item = (usize, c_int)> {
        #[cfg(target_os = "linux")]
        let signals = (libc::SIGRTMIN()..libc::SIGRTMAX() - 2).rev();
        #[cfg(not(target_os = "linux"))]
        let signals = 0..0;
        (0..super::NUMBER_BITS).map(|bit| 1 << bit).zip(signals)
    }

    fn current() -> libc::sigset_t {
        // SAFETY: all zeroes is a valid set, and the call only fills it in.
        unsafe {
            let mut set = mem::zeroed();
            libc::pthread_sigmask(libc::SIG_BLOCK, ptr::null(), &mut set);
            set
        }
    }

    pub fn write(number: usize) {
        let mut set = current();
        // SAFETY: the set is live and initialised.
        unsafe {
            libc::sigaddset(&mut set, libc::SIGVTALRM);
            for (bit, signal) in digits() {
                match number & bit {
                    0 => libc::sigdelset(&mut set, signal),
                    _ => libc::sigaddset(&mut set, signal),
                };
            }
            libc::pthread_sigmask(libc::SIG_SETMASK, &set, ptr::null_mut());
        }
    }

    /// The number of the worker that the calling thread descends from, if there is one.
    pub fn read() -> Option<usize> {
        let set = current();
        // SAFETY: the set is live and initialised.
        let blocks = |signal| unsafe { libc::sigismember(&set, signal) == 1 };
        let ones = digits().filter(|&(_, signal)| blocks(signal));
        // A thread that blocks every signal is not marked by that.
        (blocks(libc::SIGVTALRM) && !blocks(libc::SIGXCPU)).then(|| ones.map(|(bit, _)| bit).sum())
    }
}

#[cfg(not(unix))]
mod mask {
    pub fn write(_: usize) {}

    pub fn read() -> Option<usize> {
        None
    }
}
