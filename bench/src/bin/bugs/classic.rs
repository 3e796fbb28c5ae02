//! The shapes of SCTBench.

use bench::programs::Program;

use super::sync::Mutex;
use super::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use super::together;

pub const ALL: &[Program] = &[
    ("reorder, 4 tasks", || reorder(3)),
    ("reorder, 10 tasks", || reorder(9)),
    ("two-stage, 12 tasks", || two_stage(11)),
    ("wrong lock, 8 tasks", wrong_lock),
    ("token ring, 5 tasks", token_ring),
    ("driver shutdown, 4 tasks", driver_shutdown),
];

/// Every setter writes the same pair, so only the first of them can be seen half done.
fn reorder(setters: usize) {
    together(
        setters + 1,
        [0, 0].map(AtomicI32::new),
        move |[width, height], task| {
            if task < setters {
                width.store(640, SeqCst);
                height.store(480, SeqCst);
            } else {
                let size = (width.load(SeqCst), height.load(SeqCst));
                assert!(size != (640, 0), "bug: a width with no height");
            }
        },
    );
}

/// A value and its derivative are written in two lock sections.
fn two_stage(writers: usize) {
    together(
        writers + 1,
        [0, 0].map(Mutex::new),
        move |[raw, derived], task| {
            if task < writers {
                *raw.lock().unwrap() = 1;
                let mut derived = derived.lock().unwrap();
                *derived = *raw.lock().unwrap() + 1;
            } else {
                let raw = *raw.lock().unwrap();
                if raw != 0 {
                    let derived = *derived.lock().unwrap();
                    assert!(derived == raw + 1, "bug: the second stage is missing");
                }
            }
        },
    );
}

/// One task guards the total with another lock than the rest do.
fn wrong_lock() {
    let shared = (AtomicI32::new(0), Mutex::new(()), Mutex::new(()));
    together(8, shared, |(total, right, wrong), task| {
        let guard = if task == 0 { wrong } else { right }.lock().unwrap();
        let before = total.load(SeqCst);
        total.store(before + 1, SeqCst);
        let after = total.load(SeqCst);
        drop(guard);
        assert!(
            task != 0 || after == before + 1,
            "bug: the total moved under a lock"
        );
    });
}

/// Each station copies its neighbour once, and nothing makes them go in turn.
fn token_ring() {
    let ring = Mutex::new(([1, 2, 3, 4], [false; 4]));
    together(5, ring, |ring, station| {
        let mut ring = ring.lock().unwrap();
        let (tokens, passed) = &mut *ring;
        if station < 4 {
            tokens[station] = tokens[(station + 3) % 4] + i32::from(station == 0);
            passed[station] = true;
        } else {
            let agreed = *passed != [true; 4] || *tokens == [tokens[0]; 4];
            drop(ring);
            assert!(agreed, "bug: the stations disagree");
        }
    });
}

/// A request tests the stopping flag, and only then counts itself in.
fn driver_shutdown() {
    let device = (
        AtomicBool::new(false),
        AtomicI32::new(1),
        AtomicBool::new(false),
    );
    together(4, device, |(stopping, pending, unloaded), task| {
        if task == 3 {
            stopping.store(true, SeqCst);
            if pending.fetch_sub(1, SeqCst) == 1 {
                unloaded.store(true, SeqCst);
            }
            return;
        }
        for _request in 0..3 {
            if stopping.load(SeqCst) {
                return;
            }
            pending.fetch_add(1, SeqCst);
            assert!(
                !unloaded.load(SeqCst),
                "bug: a request ran on an unloaded driver"
            );
            if pending.fetch_sub(1, SeqCst) == 1 {
                unloaded.store(true, SeqCst);
            }
        }
    });
}
