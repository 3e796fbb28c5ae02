//! What the sections of `cargo xtask bench` share: clocks and Markdown tables.

pub mod measure;
pub mod table;
