//! The engine and its primitives, as a user's tests see them.

mod async_tasks;
mod bodies;
mod chance;
mod counts;
mod disk;
mod disk_conformance;
mod explanations;
mod fidelity;
mod generated;
#[cfg(feature = "proptest")]
mod inputs;
mod linear;
mod network;
#[cfg(unix)]
mod real_threads;
mod reference_counts;
mod replay;
mod search;
mod spinning;
mod statics;
mod thread_ends;
mod time;
#[cfg(feature = "tokio")]
mod tokio_sync;
#[cfg(feature = "tokio")]
mod tokio_tasks;
mod traps;
mod waiting_writers;
