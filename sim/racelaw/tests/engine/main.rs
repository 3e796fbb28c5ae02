//! The engine and its primitives, as a user's tests see them.

mod async_tasks;
mod bodies;
mod counts;
mod explanations;
mod generated;
#[cfg(feature = "proptest")]
mod inputs;
mod linear;
mod network;
mod replay;
mod search;
mod spinning;
mod time;
mod traps;
