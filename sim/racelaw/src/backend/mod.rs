//! Second opinions: the same law bodies on shuttle, on loom and on real threads.
//!
//! Invariant: no backend here gives more than *sampled*, and one that meets
//! something it cannot model skips the part. Each runs in a worker that has no
//! other job, so it reports a failure where it happens and exits without asking
//! the other scheduler to unwind.

#[cfg(feature = "loom")]
mod loom;
#[cfg(any(feature = "shuttle", feature = "loom", feature = "threads"))]
mod peer;
#[cfg(feature = "shuttle")]
mod shuttle;
#[cfg(feature = "threads")]
mod threads;

use std::sync::OnceLock;

use racelaw_protocol::wire::Reply;
use racelaw_protocol::{Backend, PartResult, Replayed, RunPart, Verdict};

use crate::suite::{Part, worker};

/// shuttle's runtime. It implements the seams under the feature `shuttle`.
pub struct Shuttle;
/// loom's runtime. It implements the seams under the feature `loom`.
pub struct Loom;
/// The operating system's threads. It implements the seams under the feature `threads`.
pub struct Threads;

/// The backend that this process runs on, unless that is the engine.
static ACTIVE: OnceLock<Backend> = OnceLock::new();

pub(crate) fn search(part: &Part, request: &RunPart) -> PartResult {
    let backend = *ACTIVE.get_or_init(|| request.backend);
    let Some(bodies) = &part.peers else {
        skip_part(
            "runs only parts that are generic over the runtime and not async, with no inputs",
        );
    };
    if part.info().faults > 0 || part.info().stalls > 0 {
        skip_part("injects no faults and no stalls");
    }
    match (backend, bodies.shuttle, bodies.loom, bodies.threads) {
        #[cfg(feature = "shuttle")]
        (Backend::Shuttle, Some(body), _, _) => peer::search::<Shuttle>(part, request, body),
        #[cfg(feature = "loom")]
        (Backend::Loom, _, Some(body), _) => peer::search::<Loom>(part, request, body),
        #[cfg(feature = "threads")]
        (Backend::Threads, _, _, Some(body)) => peer::search::<Threads>(part, request, body),
        _ => skip_part("offers `Runtime`, and this part asks for more"),
    }
}

/// One of `0..n`. The search tries each. Outside a simulation it is 0.
#[track_caller]
pub fn choose(n: usize) -> usize {
    if n > 1 && ACTIVE.get().is_some() {
        skip_part("does not explore racelaw::choose");
    }
    racelaw_engine::ops::choose(n)
}

/// Ends the worker with a skip: the active backend `lacks` something.
fn skip_part(lacks: &str) -> ! {
    let backend = ACTIVE.get().copied().unwrap_or_default();
    let reason = format!("the {backend} backend {lacks}");
    conclude(PartResult::because(Verdict::Skipped, reason))
}

fn conclude(mut result: PartResult) -> ! {
    if result.verdict != Verdict::Skipped {
        result.schedules = worker::runs();
    }
    worker::finish(&Reply::Finished(Replayed::Ran(result)))
}
