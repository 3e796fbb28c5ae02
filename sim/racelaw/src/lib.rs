#![doc = include_str!("../README.md")]

pub use racelaw_seams as seams;
#[cfg(feature = "source")]
pub use racelaw_source as source;

#[cfg(feature = "sim")]
mod bound;
#[cfg(feature = "sim")]
pub mod disk;
#[cfg(feature = "sim")]
mod handover;
#[cfg(feature = "sim")]
mod impls;
#[cfg(feature = "proptest")]
pub mod inputs;
#[cfg(feature = "sim")]
pub mod linear;
#[cfg(feature = "sim")]
pub mod net;
#[cfg(feature = "sim")]
mod simulated_seams;
#[cfg(feature = "sim")]
pub mod sync;
#[cfg(feature = "sim")]
pub mod task;
#[cfg(feature = "sim")]
pub mod thread;
#[cfg(feature = "sim")]
pub mod time;

#[cfg(feature = "sim")]
pub mod collections;
#[cfg(feature = "sim")]
pub mod hint;
#[cfg(feature = "sim")]
pub mod output;
#[cfg(feature = "sim")]
mod per_schedule;
#[cfg(all(feature = "sim", feature = "rand"))]
pub mod rand;
#[cfg(all(feature = "sim", feature = "tokio"))]
pub mod tokio;
#[cfg(all(feature = "sim", feature = "tokio"))]
pub mod tokio_util;

#[cfg(not(feature = "sim"))]
mod production;
#[cfg(not(feature = "sim"))]
pub use production::*;

#[cfg(all(feature = "sim", not(feature = "laws")))]
pub use racelaw_engine::ops::{choose, count, sometimes};
#[cfg(feature = "sim")]
pub use racelaw_engine::ops::{fault, fault_among, is_simulated, note};
#[cfg(feature = "sim")]
pub use racelaw_engine::{
    Count, Divergence, Explorer, Failure, FailureKind, Mark, Orders, Outcome, Place, Replay, Step,
    Strategy, Token, TokenError, Topic, Verdict,
};
#[cfg(feature = "sim")]
pub use simulated_seams::{Sim, SimLock};

#[cfg(feature = "laws")]
mod backend;
#[cfg(feature = "laws")]
mod kit;
#[cfg(feature = "laws")]
mod suite;

#[cfg(feature = "laws")]
pub use {
    backend::choose,
    kit::observe::{count, sometimes},
    kit::{Counter, Gate, Rendezvous, require_program, skip},
    racelaw_macros::law,
    suite::law_ids,
};

/// What the macros expand to.
#[cfg(feature = "laws")]
#[doc(hidden)]
pub mod __suite {
    pub use inventory::submit;

    pub use crate::backend::{Loom, Shuttle, Threads};
    pub use crate::kit::mismatch;
    pub use crate::suite::{
        Body, Conclusion, NoBody, Part, PeerBodies, Settings, Suite, main, one_schedule,
    };
}

/// Explores `body` with default settings, inside any `#[test]`. See [`Explorer::check`].
///
/// # Panics
/// With the failure's text and the command that replays it, or if the search is inconclusive.
#[cfg(feature = "sim")]
#[track_caller]
pub fn check(body: impl Fn() + Send + Sync + 'static) {
    Explorer::new().check(body);
}
