//! Signals: catching a task's stack overflow or abort, and stopping under a debugger.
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
    /// What this thread runs in place of its next abort.
    static RESCUE: Cell<Option<fn()>> = const { Cell::new(None) };
}

/// Makes the abort that this thread is about to raise call `rescue`, on the same stack.
/// Gives `false` on a platform that cannot.
pub(super) fn divert_next_abort(rescue: fn()) -> bool {
    RESCUE.set(Some(rescue));
    #[cfg(unix)]
    unix::install_abort_handler();
    cfg!(unix)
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

    use super::{GUARD, OVERFLOWED, RESCUE};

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

    static EARLIER_ABORT: OnceLock<libc::sigaction> = OnceLock::new();

    /// The handler may never return, so the signal is not blocked while it runs.
    pub fn install_abort_handler() {
        // SAFETY: all zeroes is a valid `sigaction`, and both pointers are to live ones.
        EARLIER_ABORT.get_or_init(|| unsafe {
            let [mut ours, mut earlier]: [libc::sigaction; 2] = mem::zeroed();
            ours.sa_sigaction = on_abort as *const () as usize;
            ours.sa_flags = libc::SA_NODEFER;
            libc::sigaction(libc::SIGABRT, &ours, &mut earlier);
            earlier
        });
    }

    extern "C" fn on_abort(signal: c_int) {
        if let Some(rescue) = RESCUE.take() {
            rescue();
        } else if let Some(earlier) = EARLIER_ABORT.get() {
            // SAFETY: the action came from the kernel, and both calls are safe in a handler.
            unsafe {
                libc::sigaction(signal, earlier, ptr::null_mut());
                libc::raise(signal);
            }
        }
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
