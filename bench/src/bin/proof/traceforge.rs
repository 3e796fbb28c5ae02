//! Time to a proof beside TraceForge.

mod compare;
mod programs;

use traceforge::sync::{Mutex, MutexGuard, atomic::AtomicUsize};
use traceforge::{Config, thread};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.blocking_lock()
}

fn main() {
    compare::compare("TraceForge", 10.0, programs::ALL, |body| {
        // Progress cannot be turned off, only made rare.
        let stats = traceforge::verify(
            Config::builder().with_progress_report(usize::MAX).build(),
            body,
        );
        (stats.execs + stats.block) as u64
    });
}
