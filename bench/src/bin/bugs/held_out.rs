//! Programs that no strategy is tuned on: the shapes of SCTBench, and deadlocks.
//!
//! Invariant: one that has guided a change to a scheduler moves to the tuning set.

use bench::programs::Program;

use super::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use super::sync::{Condvar, Mutex};
use super::together;

pub const ALL: &[Program] = &[
    ("a mask widened before its table, 9 tasks", early_mask),
    ("a session between two shards, 10 tasks", moved_session),
    (
        "a lock stripe chosen before a resize, 6 tasks",
        stale_stripe,
    ),
    ("a token that slips past its monitor, 5 tasks", missed_token),
    ("a timer armed after unloading, 4 tasks", rearmed_timer),
    ("a drain under the settings lock, 5 tasks", nested_monitor),
    (
        "a barrier reset after it opens, 3 tasks",
        late_barrier_reset,
    ),
    ("two permits and one wake-up, 30 tasks", swallowed_release),
];

/// Work that has no part in the bug, one step at a time.
pub fn work(counter: &AtomicUsize, steps: usize) {
    (0..steps).for_each(|_| _ = counter.fetch_add(1, SeqCst));
}

/// Reorder: late in a bulk load, the table's new mask is stored before its new buckets.
fn early_mask() {
    let table = [31, 32, 0, 0].map(AtomicUsize::new);
    together(
        9,
        table,
        |[mask, buckets, entries, requests], task| match task {
            0 => {
                work(entries, 24);
                mask.store(63, SeqCst);
                buckets.store(64, SeqCst);
                work(entries, 4);
            }
            1 | 2 => {
                for hash in [7, 40, 19, 53] {
                    work(requests, 3);
                    let bucket = hash & mask.load(SeqCst);
                    assert!(
                        bucket < buckets.load(SeqCst),
                        "bug: a lookup ran past the table"
                    );
                }
            }
            _ => work(requests, task),
        },
    );
}

/// Two-stage: a session leaves its old shard in one lock section and enters the new in another.
fn moved_session() {
    let shards = [vec![0], vec![], vec![]].map(Mutex::new);
    together(10, shards, |shards, task| {
        let holds = |shard: usize, session| shards[shard].lock().unwrap().contains(&session);
        match task {
            0 => {
                (10..16).for_each(|session| shards[2].lock().unwrap().push(session));
                shards[0].lock().unwrap().retain(|&session| session != 0);
                shards[1].lock().unwrap().push(0);
            }
            7 => assert!(
                holds(0, 0) || holds(1, 0),
                "bug: a live session is in no shard"
            ),
            _ => {
                shards[task % 3].lock().unwrap().push(task);
                shards[task % 3]
                    .lock()
                    .unwrap()
                    .retain(|&session| session != task);
            }
        }
    });
}

/// Wrong lock: a writer does not check its stripe again once it holds it, so one key can have two.
fn stale_stripe() {
    let map = (
        AtomicUsize::new(2),
        [(); 4].map(Mutex::new),
        [0; 4].map(AtomicUsize::new),
    );
    let map = together(6, map, |(in_use, stripes, counts), task| {
        if task == 5 {
            let _all = stripes.each_ref().map(|stripe| stripe.lock().unwrap());
            return in_use.store(4, SeqCst);
        }
        let key = [3, 0, 1, 2, 3][task];
        for _ in 0..3 {
            let _stripe = stripes[key % in_use.load(SeqCst)].lock().unwrap();
            counts[key].store(counts[key].load(SeqCst) + 1, SeqCst);
        }
    });
    assert!(map.2[3].load(SeqCst) == 6, "bug: a resize lost an update");
}

/// Token ring: some station always has the token, but it can wrap round behind the monitor's scan.
fn missed_token() {
    together(5, [0, 0, 1, 0].map(AtomicUsize::new), |tokens, station| {
        if station == 4 {
            let seen = tokens.iter().any(|held| held.load(SeqCst) > 0);
            return assert!(seen, "bug: a live token was declared lost");
        }
        for _poll in 0..3 {
            if tokens[station].load(SeqCst) > 0 {
                tokens[(station + 1) % 4].fetch_add(1, SeqCst);
                tokens[station].fetch_sub(1, SeqCst);
            }
        }
    });
}

/// Driver shutdown: unloading cancels the timer without waiting for the poller that arms it.
fn rearmed_timer() {
    let device = (
        AtomicBool::new(false),
        AtomicBool::new(true),
        [0; 2].map(AtomicUsize::new),
    );
    let device = together(
        4,
        device,
        |(stopping, armed, [packets, flushed]), task| match task {
            0 => {
                for _poll in 0..5 {
                    work(packets, 6);
                    if stopping.load(SeqCst) {
                        return;
                    }
                    armed.store(true, SeqCst);
                }
            }
            1 => {
                work(flushed, 20);
                stopping.store(true, SeqCst);
                work(flushed, 2);
                armed.store(false, SeqCst);
            }
            _ => work(packets, 10),
        },
    );
    assert!(!device.1.load(SeqCst), "bug: a timer outlived its driver");
}

/// A reload holds the settings while it waits for requests to end, and one late request reads them.
fn nested_monitor() {
    let server = (
        Mutex::new(0),
        Mutex::new(false),
        Condvar::new(),
        AtomicUsize::new(0),
    );
    together(
        5,
        server,
        |(settings, serving, idle, bytes), task| match task {
            0 => {
                for request in 0..14 {
                    *serving.lock().unwrap() = true;
                    let length = if request == 12 {
                        *settings.lock().unwrap()
                    } else {
                        0
                    };
                    bytes.fetch_add(length, SeqCst);
                    *serving.lock().unwrap() = false;
                    idle.notify_all();
                }
            }
            1 => {
                work(bytes, 5);
                let mut settings = settings.lock().unwrap();
                let _idle = idle
                    .wait_while(serving.lock().unwrap(), |serving| *serving)
                    .unwrap();
                *settings += 1;
            }
            _ => work(bytes, 8),
        },
    );
}

/// The last to arrive opens the barrier and then clears the count, with any early arrival in it.
fn late_barrier_reset() {
    let barrier = (Mutex::new(0), Condvar::new(), [0; 2].map(AtomicUsize::new));
    together(3, barrier, |(phase, opened, [arrived, cells]), task| {
        for round in 0..3 {
            work(cells, 1 + (task + round) % 3);
            if arrived.fetch_add(1, SeqCst) == 2 {
                *phase.lock().unwrap() += 1;
                arrived.store(0, SeqCst);
                opened.notify_all();
            } else {
                drop(
                    opened
                        .wait_while(phase.lock().unwrap(), |phase| *phase == round)
                        .unwrap(),
                );
            }
        }
    });
}

/// A semaphore signals only when it leaves zero, so a release before the first waiter runs wakes nobody.
fn swallowed_release() {
    let semaphore = (Mutex::new(0), Condvar::new(), [0; 5].map(AtomicUsize::new));
    together(
        30,
        semaphore,
        |(permits, released, jobs), task| match task {
            3 | 11 => {
                let mut left = released
                    .wait_while(permits.lock().unwrap(), |left| *left == 0)
                    .unwrap();
                *left -= 1;
            }
            20 => {
                for _ in 0..2 {
                    work(&jobs[0], 4);
                    let mut left = permits.lock().unwrap();
                    *left += 1;
                    if *left == 1 {
                        released.notify_one();
                    }
                }
            }
            _ => work(&jobs[task % 5], 1 + task % 4),
        },
    );
}
