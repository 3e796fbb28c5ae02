//! Deterministic simulation and race laws for concurrent Rust.

pub use racelaw_seams as seams;
#[cfg(feature = "source")]
pub use racelaw_source as source;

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

#[cfg(not(feature = "sim"))]
pub use std::{sync, thread, time};

#[cfg(feature = "sim")]
pub use racelaw_engine::ops::{choose, count, fault, fault_among, is_simulated, note, sometimes};
#[cfg(feature = "sim")]
pub use racelaw_engine::{
    Count, Divergence, Explorer, Failure, FailureKind, Mark, Orders, Outcome, Place, Replay, Step,
    Strategy, Token, TokenError, Topic, Verdict,
};
#[cfg(feature = "sim")]
pub use simulated_seams::{Sim, SimLock};

/// Explores `body` with default settings, inside any `#[test]`. See [`Explorer::check`].
///
/// # Panics
/// With the failure's text and the command that replays it, or if the search is inconclusive.
#[cfg(feature = "sim")]
#[track_caller]
pub fn check(body: impl Fn() + Send + Sync + 'static) {
    Explorer::new().check(body);
}
