//! Deterministic simulation and race laws for concurrent Rust.

pub use racelaw_seams as seams;
#[cfg(feature = "source")]
pub use racelaw_source as source;
