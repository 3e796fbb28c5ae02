//! Data that only the thread which made it can reach.
//!
//! All tasks of a simulation share one thread, so what they share needs no real lock.
//! It must still be `Sync`, because a handle to it may be carried to another thread.

#![allow(unsafe_code)]

use std::cell::{Cell, RefCell, RefMut};
use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use racelaw_engine::ops::{self, OpKind};

pub(crate) struct Bound<T> {
    thread: u64,
    data: RefCell<T>,
}

// SAFETY: through a shared reference only one thread ever touches `data`. Another may drop it.
unsafe impl<T: Send> Sync for Bound<T> {}

impl<T> std::panic::RefUnwindSafe for Bound<T> {}

/// A number that no other thread has had.
#[inline]
fn this_thread() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    std::thread_local!(static NUMBER: Cell<u64> = const { Cell::new(0) });
    if NUMBER.get() == 0 {
        NUMBER.set(NEXT.fetch_add(1, Relaxed));
    }
    NUMBER.get()
}

impl<T> Bound<T> {
    #[inline]
    pub fn new(data: T) -> Self {
        Self {
            thread: this_thread(),
            data: RefCell::new(data),
        }
    }

    /// The data, unless this is another thread. It must be given back before the next step.
    #[inline]
    pub fn try_get(&self) -> Option<RefMut<'_, T>> {
        (self.thread == this_thread()).then(|| self.data.borrow_mut())
    }

    #[inline]
    #[track_caller]
    pub fn get(&self) -> RefMut<'_, T> {
        let Some(data) = self.try_get() else {
            ops::refuse_stray(OpKind::Use, Location::caller());
            panic!(
                "a channel, peer or task handle that was made in a simulation is used outside it"
            )
        };
        data
    }
}
