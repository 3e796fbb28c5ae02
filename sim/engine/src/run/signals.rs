//! Signals: catching a task's stack overflow, and stopping under a debugger.
//!
//! Invariant: a fault outside the running task's guard page goes to whichever
//! handler was there before ours.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::AtomicBool;

thread_local! {
    /// The guard page of the running fiber.
    static GUARD: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
    /// Where this thread reports an overflow.
    static OVERFLOWED: Cell<*const AtomicBool> = const { Cell::new(std::ptr::null()) };
}

#[inline(always)]
pub(super) fn set_guard(guard: &Range<usize>) {
    GUARD.set((guard.start, guard.end));
}

/// Runs `work`. If a task overflows its stack meanwhile, sets `overflowed` and
/// stops this thread for good: its frames can be neither unwound nor discarded.
pub(super) fn catching_overflow<T>(overflowed: &AtomicBool, work: impl FnOnce() -> T) -> T {
    struct Forget;
    impl Drop for Forget {
        fn drop(&mut self) {
            OVERFLOWED.set(std::ptr::null());
        }
    }
    #[cfg(unix)]
    unix::install_handler();
    OVERFLOWED.set(overflowed);
    let _forget = Forget;
    work()
}

/// Stops in the debugger if one is attached, and otherwise does nothing.
#[inline(never)]
pub(super) fn trap_into_debugger() {
    // SAFETY: both calls take plain values. A debugger sees even an ignored signal.
    #[cfg(unix)]
    unsafe {
        let before = libc::signal(libc::SIGTRAP, libc::SIG_IGN);
        libc::raise(libc::SIGTRAP);
        libc::signal(libc::SIGTRAP, before);
    }
}

#[cfg(unix)]
mod unix {
    use std::ffi::{c_int, c_void};
    use std::sync::OnceLock;
    use std::sync::atomic::Ordering::Release;
    use std::{mem, ptr};

    use super::{GUARD, OVERFLOWED};

    const FAULTS: [c_int; 2] = [libc::SIGSEGV, libc::SIGBUS];
    static EARLIER: OnceLock<[libc::sigaction; 2]> = OnceLock::new();

    /// The handler runs on the alternate stack that std gives each thread.
    pub fn install_handler() {
        EARLIER.get_or_init(|| {
            // SAFETY: all zeroes is a valid `sigaction`, and both pointers are to live ones.
            FAULTS.map(|signal| unsafe {
                let [mut ours, mut earlier]: [libc::sigaction; 2] = mem::zeroed();
                ours.sa_sigaction = on_fault as *const () as usize;
                ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
                libc::sigaction(signal, &ours, &mut earlier);
                earlier
            })
        });
    }

    extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
        let (low, high) = GUARD.get();
        // SAFETY: the kernel passes a valid `siginfo_t`, and `catching_overflow` keeps
        // the flag borrowed for as long as the pointer is set.
        let (address, flag) = unsafe { ((*info).si_addr() as usize, OVERFLOWED.get().as_ref()) };
        if let Some(flag) = flag.filter(|_| (low..high).contains(&address)) {
            flag.store(true, Release);
            loop {
                // SAFETY: `pause` has no preconditions and is safe in a handler.
                unsafe { libc::pause() };
            }
        }
        if let Some(earlier) = EARLIER.get() {
            // SAFETY: the action came from the kernel. Returning repeats the fault under it.
            unsafe {
                libc::sigaction(
                    signal,
                    &earlier[usize::from(signal == FAULTS[1])],
                    ptr::null_mut(),
                )
            };
        }
    }
}
