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
    #[cfg(feature = "parts")]
    pub use racelaw::tokio;
    pub use racelaw::{sync, task, thread, thread_local};

    pub mod asynchronous;
    pub mod crew;
    pub mod fresh;
    pub mod primitives;
    pub mod threaded;
    #[cfg(feature = "parts")]
    pub mod tokio_primitives;
}

/// The programs on shuttle's primitives.
#[path = "."]
pub mod on_shuttle {
    pub use shuttle::{future as task, sync, thread, thread_local};
    #[cfg(feature = "parts")]
    pub use shuttle_tokio as tokio;

    pub mod asynchronous;
    pub mod crew;
    pub mod fresh;
    pub mod primitives;
    pub mod threaded;
    #[cfg(feature = "parts")]
    pub mod tokio_primitives;
}
