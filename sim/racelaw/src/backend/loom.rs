//! Laws on loom's bounded search.
//!
//! Invariant: a limit of loom's is a skip and never a failure of the law.

use std::sync::atomic::{AtomicUsize, Ordering};

use ::loom::model::Builder;
use ::loom::thread;
use racelaw_protocol::{Failure, PartResult};
use racelaw_seams::Spawn;

use super::peer::{self, Peer};
use super::{Loom, conclude, skip_part};

/// loom's first thread has a stack too small for real code, so the body gets the second.
const MAX_SPAWNS: usize = ::loom::MAX_THREADS - 2;
const STACK_WORDS: usize = 128 * 1024;
const MAX_BRANCHES: usize = 100_000;
/// Without a bound, a depth-first search spends its budget on the last few steps.
const MAX_PREEMPTIONS: usize = 2;

static SPAWNS: AtomicUsize = AtomicUsize::new(0);

peer::seams_over!(Loom, loom);

fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> PeerHandle<T> {
    let builder = thread::Builder::new().stack_size(STACK_WORDS);
    PeerHandle(
        builder
            .spawn(|| peer::guarded(work))
            .expect("loom has room for the thread"),
    )
}

impl Spawn for Loom {
    type Handle<T: Send + 'static> = PeerHandle<T>;

    fn spawn_named<T: Send + 'static>(
        _name: &'static str,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> PeerHandle<T> {
        if SPAWNS.fetch_add(1, Ordering::Relaxed) >= MAX_SPAWNS {
            skip_part(&format!("starts at most {MAX_SPAWNS} threads"));
        }
        spawn(work)
    }
}

impl Peer for Loom {
    const METHOD: &str = "loom's search, with at most two preemptions";

    fn explore(body: fn(), _seed: u64, schedules: usize) {
        let mut model = Builder::new();
        model.preemption_bound = Some(MAX_PREEMPTIONS);
        model.max_branches = MAX_BRANCHES;
        // loom looks at its budget only at a checkpoint, and counts from one.
        model.checkpoint_interval = 1;
        model.max_permutations = Some(schedules.saturating_add(1));
        model.check(move || {
            SPAWNS.store(0, Ordering::Relaxed);
            spawn(move || peer::run(body)).join();
        });
    }

    /// loom panics inside the law's own call, and aborts if that unwinds through a lock.
    fn inspect_panic(message: &str, place: &str) {
        if message.starts_with("deadlock; threads = ") {
            conclude(PartResult::failed(Failure::unscheduled(
                "deadlock",
                message.into(),
                None,
            )));
        } else if message.starts_with("Model exceeded maximum number of branches") {
            skip_part(&format!("takes at most {MAX_BRANCHES} steps in a schedule"));
        } else if message.contains("PoisonError") && place.contains("loom") {
            skip_part("cannot take a lock that a panic has released");
        }
    }
}
