//! Keeps one task's panic from showing in the others.
//!
//! `std::thread::panicking()` reads a count that belongs to the OS thread: a panic
//! adds one and catching it takes one away. A task that blocks in a destructor
//! would leave the count raised for every other task, and poison their locks.
//!
//! A ballast is a coroutine held in the middle of a panic that began on another
//! thread. Letting it catch that panic here lowers this thread's count, and
//! letting it panic again raises the count back.
//!
//! Invariant: every ballast in the pool is in mid-panic, and none is ever dropped.

#![allow(unsafe_code)]

use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use corosensei::{Coroutine, Yielder};

struct Ballast(ManuallyDrop<Coroutine<(), (), ()>>);

// SAFETY: its stack holds a reference to its own yielder and a panic whose payload
// is `()`. Neither is tied to a thread.
unsafe impl Send for Ballast {}

impl Ballast {
    fn in_mid_panic() -> Self {
        struct Pause<'a>(&'a Yielder<(), ()>);
        impl Drop for Pause<'_> {
            fn drop(&mut self) {
                self.0.suspend(());
            }
        }
        let begin = || {
            let mut ballast = Self(ManuallyDrop::new(Coroutine::new(
                |yielder: &Yielder<(), ()>, ()| {
                    loop {
                        drop(catch_unwind(AssertUnwindSafe(|| {
                            let _pause = Pause(yielder);
                            resume_unwind(Box::new(()))
                        })));
                        yielder.suspend(());
                    }
                },
            )));
            ballast.flip();
            ballast
        };
        thread::spawn(begin)
            .join()
            .expect("a ballast keeps its panic to itself")
    }

    /// Catches its panic if it is in one, and otherwise starts one.
    fn flip(&mut self) {
        self.0.resume(());
    }
}

fn pool() -> MutexGuard<'static, Vec<Ballast>> {
    static POOL: Mutex<Vec<Ballast>> = Mutex::new(Vec::new());
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The panics of a suspended task.
#[must_use]
pub(super) struct Hidden(Vec<Ballast>);

/// Lowers this thread's panic count to zero.
pub(super) fn hide_panics() -> Hidden {
    let mut used = Vec::new();
    while thread::panicking() {
        let spare = pool().pop();
        let mut ballast = spare.unwrap_or_else(Ballast::in_mid_panic);
        ballast.flip();
        used.push(ballast);
    }
    Hidden(used)
}

impl Hidden {
    /// Puts the count back as it was.
    pub fn reveal(self) {
        for mut ballast in self.0 {
            ballast.flip();
            pool().push(ballast);
        }
    }
}
