//! Stacks, which pass from the workers of one test to those of the next.
//!
//! Mapping a stack, and touching its first page, takes as long as several schedules.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use corosensei::stack::DefaultStack;

/// Stacks past this size in all are given back to the operating system.
const MOST_SPARE_BYTES: usize = 128 << 20;

/// The spare stacks, each with the size that it was made with.
fn spare() -> MutexGuard<'static, Vec<(usize, DefaultStack)>> {
    static SPARE: Mutex<Vec<(usize, DefaultStack)>> = Mutex::new(Vec::new());
    SPARE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A stack of just this size, so that whether a body overflows it does not depend on other tests.
pub(super) fn take(size: usize) -> io::Result<DefaultStack> {
    let mut spare = spare();
    if let Some(place) = spare.iter().rposition(|(made_with, _)| *made_with == size) {
        return Ok(spare.swap_remove(place).1);
    }
    drop(spare);
    DefaultStack::new(size)
}

pub(super) fn give_back(size: usize, stack: DefaultStack) {
    let mut spare = spare();
    let held: usize = spare.iter().map(|(size, _)| size).sum();
    if held + size <= MOST_SPARE_BYTES {
        spare.push((size, stack));
    }
}
