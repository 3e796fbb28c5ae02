//! The kernel's tests, but for its laws.

mod golden;
#[allow(dead_code)]
mod world;
