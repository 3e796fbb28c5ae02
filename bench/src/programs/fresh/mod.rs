//! Programs of the kind that users test, which nothing is tuned on.
//!
//! Invariant: each takes a size. At 1 it runs some hundreds of steps at most, and at 10 it has
//! ten times the tasks or ten times the steps in each, as its name says.

mod on_tasks;
mod on_threads;

use crate::programs::SizedProgram;

/// Programs on threads.
pub const THREADED: &[SizedProgram] = &[
    ("worker pool, more jobs", on_threads::worker_pool),
    ("read-through cache, more lookups", on_threads::cache),
    (
        "stencil in barrier phases, more phases",
        on_threads::stencil,
    ),
    ("connection pool, more clients", on_threads::connection_pool),
    ("publish and subscribe, more events", on_threads::pub_sub),
    ("scoped map-reduce, more workers", on_threads::map_reduce),
];

/// Programs on async tasks.
pub const ASYNCHRONOUS: &[SizedProgram] = &[
    ("request fan-out, more requests", on_tasks::fan_out),
    ("actor with a mailbox, more calls", on_tasks::actor),
    ("coalesced fetches, more callers", on_tasks::single_flight),
    ("batching writer, more records", on_tasks::batcher),
];
