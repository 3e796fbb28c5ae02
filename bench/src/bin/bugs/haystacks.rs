//! Small races inside much other work.

use bench::programs::Program;

use super::sync::Mutex;
use super::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use super::together;

pub const ALL: &[Program] = &[
    ("a window at the end of a long task, 2 tasks", late_window),
    ("a window late in two long tasks, 3 tasks", last_one_out),
    (
        "check then act beside busy workers, 30 tasks",
        leader_among_workers,
    ),
    ("log rotation beside shared metrics, 8 tasks", log_rotation),
];

/// An export is marked done one step before its size is stored.
fn late_window() {
    let export = (
        AtomicUsize::new(0),
        AtomicBool::new(false),
        AtomicUsize::new(0),
    );
    together(2, export, |(rows, done, size), task| {
        if task == 0 {
            (0..100).for_each(|_| _ = rows.fetch_add(1, SeqCst));
            done.store(true, SeqCst);
            size.store(100, SeqCst);
        } else if done.load(SeqCst) {
            assert!(
                size.load(SeqCst) == 100,
                "bug: a finished export has no size"
            );
        }
    });
}

/// Workers with uneven loads count themselves out with a load and a store.
fn last_one_out() {
    let job = together(
        3,
        (Mutex::new(0), AtomicUsize::new(3)),
        |(progress, running), task| {
            (0..[40, 25, 3][task]).for_each(|_| *progress.lock().unwrap() += 1);
            running.store(running.load(SeqCst) - 1, SeqCst);
        },
    );
    assert!(
        job.1.load(SeqCst) == 0,
        "bug: a finished worker still counts as running"
    );
}

/// Two of thirty workers stand for leader, and test and claim in separate lock sections.
fn leader_among_workers() {
    let cluster = ([0; 7].map(Mutex::new), Mutex::new(None));
    together(30, cluster, |(shards, leader), worker| {
        (0..=worker % 4).for_each(|turn| *shards[(worker + turn) % 7].lock().unwrap() += 1);
        if matches!(worker, 4 | 23) && leader.lock().unwrap().is_none() {
            let deposed = leader.lock().unwrap().replace(worker);
            assert!(deposed.is_none(), "bug: two leaders");
        }
    });
}

/// The old file is closed between a writer's choice of file and its write. All tasks bump one metric.
fn log_rotation() {
    let log = (
        AtomicUsize::new(0),
        [true, true].map(Mutex::new),
        AtomicUsize::new(0),
    );
    together(8, log, |(current, is_open, requests), task| {
        let serve = |count| (0..count).for_each(|_| _ = requests.fetch_add(1, SeqCst));
        match task {
            0 => {
                serve(4);
                let written = *is_open[current.load(SeqCst)].lock().unwrap();
                assert!(written, "bug: a line went to a closed file");
                serve(8);
            }
            1 => {
                serve(12);
                let old = current.swap(1, SeqCst);
                serve(2);
                *is_open[old].lock().unwrap() = false;
            }
            _ => serve(15),
        }
    });
}
