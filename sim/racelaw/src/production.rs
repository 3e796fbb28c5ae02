//! The crate without its `sim` feature: std itself, and hooks that compile to nothing.

pub use std::{collections, hint, sync, task, thread, thread_local, time};

#[cfg(feature = "rand")]
pub use ::rand;
#[cfg(feature = "tokio")]
pub use ::tokio_util;

/// std's printing macros.
pub mod output {
    pub use std::{dbg, eprint, eprintln, print, println};
}

/// tokio itself.
#[cfg(feature = "tokio")]
pub mod tokio {
    pub use ::tokio::*;

    /// tokio's primitives, and tokio-util's token.
    pub mod sync {
        pub use ::tokio::sync::*;
        pub use ::tokio_util::sync::{CancellationToken, DropGuard};
    }
}

/// Never: this build has no simulator.
#[inline(always)]
pub const fn is_simulated() -> bool {
    false
}

/// The first alternative.
#[inline(always)]
pub const fn choose(_ways: usize) -> usize {
    0
}

/// No fault happens.
#[inline(always)]
pub const fn fault(_name: &str) -> bool {
    false
}

/// No fault happens.
#[inline(always)]
pub const fn fault_among(_names: &[&str]) -> Option<usize> {
    None
}

/// Does nothing, and does not call `text`.
#[inline(always)]
pub fn note(_text: impl FnOnce() -> String) {}

/// Does nothing.
#[inline(always)]
pub const fn sometimes(_label: &str, _condition: bool) {}

/// Does nothing.
#[inline(always)]
pub const fn count(_label: &str, _n: u64) {}
