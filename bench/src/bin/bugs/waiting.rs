//! Tasks that wait wrongly.

use std::collections::VecDeque;

use bench::programs::Program;

use super::sync::atomic::{AtomicBool, Ordering::SeqCst};
use super::sync::{Condvar, Mutex};
use super::together;

pub const ALL: &[Program] = &[
    ("lost wake-up at shutdown, 2 tasks", lost_wake_up),
    ("philosophers, 6 tasks", philosophers),
    ("one condvar for two conditions, 4 tasks", shared_condvar),
    ("lock order in a rare path, 4 tasks", rare_lock_order),
];

/// The stop flag is raised outside the queue's lock, so it can fall between the test and the wait.
fn lost_wake_up() {
    let pool = (
        Mutex::new(VecDeque::new()),
        Condvar::new(),
        AtomicBool::new(false),
    );
    together(2, pool, |(jobs, changed, stopping), task| {
        if task == 0 {
            for job in 0..10 {
                jobs.lock().unwrap().push_back(job);
                changed.notify_one();
            }
            stopping.store(true, SeqCst);
            return changed.notify_all();
        }
        loop {
            let mut jobs = jobs.lock().unwrap();
            while jobs.pop_front().is_none() {
                if stopping.load(SeqCst) {
                    return;
                }
                jobs = changed.wait(jobs).unwrap();
            }
        }
    });
}

/// Everyone takes the left fork first, after thinking for a time of their own.
fn philosophers() {
    let table = ([(); 6].map(Mutex::new), [0; 6].map(Mutex::new));
    together(6, table, |(forks, thoughts), seat| {
        (0..seat % 3).for_each(|_| *thoughts[seat].lock().unwrap() += 1);
        let _left = forks[seat].lock().unwrap();
        let _right = forks[(seat + 1) % 6].lock().unwrap();
    });
}

/// Producers and consumers share a condvar, and `notify_one` can wake the wrong kind.
fn shared_condvar() {
    together(
        4,
        (Mutex::new(0), Condvar::new()),
        |(filled, changed), task| {
            let (blocked_at, change) = if task < 2 { (1, 1) } else { (0, -1) };
            for _ in 0..3 {
                let mut filled = changed
                    .wait_while(filled.lock().unwrap(), |filled| *filled == blocked_at)
                    .unwrap();
                *filled += change;
                changed.notify_one();
            }
        },
    );
}

/// A read takes the cache, then the index. The one write that splits the index takes them the other way.
fn rare_lock_order() {
    together(4, [0, 0].map(Mutex::new), |[cache, index], task| {
        for turn in 0..8 {
            if task == 0 {
                let mut cached = cache.lock().unwrap();
                if turn % 4 == 0 {
                    *cached = *index.lock().unwrap();
                }
            } else {
                let mut entries = index.lock().unwrap();
                *entries += 1;
                if *entries == 20 {
                    *cache.lock().unwrap() = 0;
                }
            }
        }
    });
}
