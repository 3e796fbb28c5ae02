//! What the sections of `cargo xtask bench` share: clocks, Markdown tables and programs.

pub mod footprint;
pub mod measure;
pub mod package;
#[cfg(feature = "sampling")]
pub mod programs;
#[cfg(feature = "sampling")]
pub mod sampling;
pub mod table;
