//! Time to a proof beside loom, with no bound on preemptions.

mod compare;
mod programs;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use loom::sync::{Mutex, MutexGuard, atomic::AtomicUsize};
use loom::thread;

const WITHIN_FIVE_THREADS: usize = 10;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap()
}

fn main() {
    compare::compare(
        "loom",
        100.0,
        &programs::ALL[..WITHIN_FIVE_THREADS],
        |body| {
            static RUNS: AtomicU64 = AtomicU64::new(0);
            let mut model = loom::model::Builder::new();
            (
                model.preemption_bound,
                model.max_duration,
                model.max_permutations,
            ) = (None, None, None);
            model.check(move || {
                RUNS.fetch_add(1, Relaxed);
                body();
            });
            RUNS.swap(0, Relaxed)
        },
    );
}
