//! Correct programs, which check their own results.
//!
//! Invariant: each file is compiled twice, and only the imports below differ.

#![allow(clippy::duplicate_mod)]

/// A name and a body.
pub type Program = (&'static str, fn());

/// A name, and a body that takes a size.
pub type SizedProgram = (&'static str, fn(usize));

/// The programs on racelaw's primitives.
#[path = "."]
pub mod on_racelaw {
    pub use racelaw::{sync, task, thread};

    pub mod asynchronous;
    pub mod crew;
    pub mod fresh;
    pub mod primitives;
    pub mod threaded;
}

/// The programs on shuttle's primitives.
#[path = "."]
pub mod on_shuttle {
    pub use shuttle::{future as task, sync, thread};

    pub mod asynchronous;
    pub mod crew;
    pub mod fresh;
    pub mod primitives;
    pub mod threaded;
}
