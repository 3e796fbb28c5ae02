//! Deterministic simulation and race laws for concurrent Rust.

pub use racelaw_seams as seams;
