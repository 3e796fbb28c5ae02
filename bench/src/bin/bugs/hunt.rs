//! One program searched from each seed, until it first fails.
//!
//! Invariant: only the planted bug counts as found, and any other failure stops the bench.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

use bench::sampling::{shuttle_runner, walk_on_shuttle};
use gag::Gag;
use racelaw::{Explorer, FailureKind};
use shuttle::scheduler::{PctScheduler, RandomScheduler, Scheduler, UrwRandomScheduler};

pub const SEEDS: u64 = 15;
/// shuttle gives up here, and is then charged only this many runs.
pub const CAP: usize = 2_000;

/// A search of a body from a seed.
pub type Search = fn(fn(), u64) -> Hunt;

pub const SHUTTLE: [(&str, Search); 4] = [
    ("random", |body, seed| {
        on_shuttle(RandomScheduler::new_from_seed(seed, CAP), body)
    }),
    ("PCT 2", |body, seed| {
        on_shuttle(PctScheduler::new_from_seed(seed, 2, CAP), body)
    }),
    ("PCT 3", |body, seed| {
        on_shuttle(PctScheduler::new_from_seed(seed, 3, CAP), body)
    }),
    ("URW", |body, seed| {
        on_shuttle(UrwRandomScheduler::new_from_seed(seed, CAP), body)
    }),
];

#[derive(Default)]
pub struct Hunt {
    pub runs: f64,
    pub misses: u64,
    /// Until the failing run has ended.
    pub seconds: f64,
    /// The same for the first search of a thread, as in a `#[test]`.
    pub seconds_from_cold: f64,
    /// Until the call returns, which on racelaw takes in shrinking and explaining.
    pub seconds_to_report: f64,
}

/// The mean runs and times over the seeds, and the sum of the misses.
pub fn over_seeds(search: Search, body: fn()) -> Hunt {
    let mut all = Hunt::default();
    for seed in 1..=SEEDS {
        let twice = move || [search(body, seed), search(body, seed)];
        let [first, hunt] = thread::spawn(twice).join().expect("the search ends");
        all.seconds_from_cold += first.seconds / SEEDS as f64;
        all.runs += hunt.runs / SEEDS as f64;
        all.seconds += hunt.seconds / SEEDS as f64;
        all.seconds_to_report += hunt.seconds_to_report / SEEDS as f64;
        all.misses += hunt.misses;
    }
    all
}

/// Every setting is the default, but for the one job.
pub fn on_racelaw(body: fn(), seed: u64) -> Hunt {
    // The run after the failing one is the first of its explanation, so the clock is read as each begins.
    let begun = Arc::new(Mutex::new(Vec::with_capacity(CAP)));
    let (marks, start) = (begun.clone(), Instant::now());
    let outcome = Explorer::new().seed(seed).jobs(1).run(move || {
        marks.lock().unwrap().push(start.elapsed().as_secs_f64());
        body();
    });
    let seconds_to_report = start.elapsed().as_secs_f64();
    if let Some(failure) = outcome.failure() {
        assert!(
            failure.kind() == FailureKind::Deadlock || failure.message().contains("bug:"),
            "{failure}"
        );
    }
    let found_after = begun
        .lock()
        .unwrap()
        .get(outcome.schedules() as usize)
        .copied();
    Hunt {
        runs: outcome.schedules() as f64,
        misses: outcome.failure().is_none().into(),
        seconds: found_after.unwrap_or(seconds_to_report),
        seconds_to_report,
        ..Hunt::default()
    }
}

/// shuttle's panic hook saves the schedule, which is no part of its search. It sets that hook once, and this removes it.
pub fn silence_shuttle() {
    walk_on_shuttle(1, || ());
    drop(panic::take_hook());
}

fn is_planted(message: &str) -> bool {
    message.starts_with("bug:") || message.starts_with("deadlock!")
}

fn on_shuttle(scheduler: impl Scheduler + 'static, body: fn()) -> Hunt {
    static RUNS: AtomicU64 = AtomicU64::new(0);
    let counted = move || {
        RUNS.fetch_add(1, Relaxed);
        body();
    };
    let (ended, seconds) = {
        // A scheduler prints its seed when a run fails.
        let _quiet = Gag::stderr().expect("standard error can be redirected");
        let start = Instant::now();
        let ended =
            panic::catch_unwind(AssertUnwindSafe(|| shuttle_runner(scheduler).run(counted)));
        (ended, start.elapsed().as_secs_f64())
    };
    if let Err(panic) = &ended {
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        assert!(
            message.is_some_and(is_planted),
            "not the planted bug: {message:?}"
        );
    }
    Hunt {
        runs: RUNS.swap(0, Relaxed) as f64,
        misses: ended.is_ok().into(),
        seconds,
        seconds_to_report: seconds,
        ..Hunt::default()
    }
}
