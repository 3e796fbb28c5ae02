//! Caches, pools, logs and home-made locks whose protocol has one gap.

use bench::programs::Program;

use super::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use super::sync::{Condvar, Mutex, RwLock};
use super::together;

pub const ALL: &[Program] = &[
    ("sequence lock with two writers, 4 tasks", sequence_lock),
    ("revival of a dying cache entry, 5 tasks", revived_entry),
    ("stale fill after an invalidation, 6 tasks", stale_fill),
    ("ring buffer with two producers, 3 tasks", unfilled_slot),
    ("`if` for `while` in a pool, 7 tasks", stolen_wake_up),
    (
        "a read lock traded for a write lock, 12 tasks",
        oversold_seat,
    ),
    (
        "Peterson's lock with two stores swapped, 2 tasks",
        swapped_peterson,
    ),
    (
        "a checkpoint late in a long log, 3 tasks",
        lost_by_checkpoint,
    ),
    ("a cycle of three locks among 24 tasks", three_lock_cycle),
    ("idle shutdown of a crawler, 4 tasks", early_quiescence),
];

fn zeros<const N: usize>() -> [AtomicUsize; N] {
    [0; N].map(AtomicUsize::new)
}

/// Nothing keeps the writers apart, so two of them at once make the sequence even.
fn sequence_lock() {
    together(4, zeros(), |[sequence, seconds, nanos], task| {
        for tick in 1..=2 {
            if task < 2 {
                sequence.fetch_add(1, SeqCst);
                seconds.store(tick, SeqCst);
                nanos.store(tick, SeqCst);
                sequence.fetch_add(1, SeqCst);
            } else {
                let before = sequence.load(SeqCst);
                let time = (seconds.load(SeqCst), nanos.load(SeqCst));
                let stable = before.is_multiple_of(2) && sequence.load(SeqCst) == before;
                assert!(!stable || time.0 == time.1, "bug: a torn time was read");
            }
        }
    });
}

/// The last user drops the count before it takes the table's lock, and does not look again.
fn revived_entry() {
    let cache = (
        Mutex::new(true),
        AtomicUsize::new(1),
        AtomicBool::new(false),
        Mutex::new(0),
    );
    together(5, cache, |(listed, users, freed, requests), task| {
        (0..2 * task).for_each(|_| *requests.lock().unwrap() += 1);
        if task != 2 {
            let listed = listed.lock().unwrap();
            if !*listed {
                return;
            }
            users.fetch_add(1, SeqCst);
            drop(listed);
            assert!(
                !freed.load(SeqCst),
                "bug: an entry was used after it was freed"
            );
        }
        if users.fetch_sub(1, SeqCst) == 1 {
            *listed.lock().unwrap() = false;
            freed.store(true, SeqCst);
        }
    });
}

/// A reader fills the cache with a row that it read before the last write.
fn stale_fill() {
    let store = together(
        6,
        (RwLock::new(0), Mutex::new(None)),
        |(row, cached), task| {
            if task == 0 {
                for version in 1..=6 {
                    *row.write().unwrap() = version;
                    *cached.lock().unwrap() = None;
                }
            } else if cached.lock().unwrap().is_none() {
                let read = *row.read().unwrap();
                cached.lock().unwrap().get_or_insert(read);
            }
        },
    );
    let cached = *store.1.lock().unwrap();
    assert!(
        cached.is_none_or(|version| version == 6),
        "bug: the cache stays stale"
    );
}

/// Producers count their slots as published in the order they finish, not the order they claimed them.
fn unfilled_slot() {
    together(
        3,
        (zeros(), zeros::<8>()),
        |([claimed, published], slots), task| {
            let mut read = 0;
            for _ in 0..4 {
                if task < 2 {
                    slots[claimed.fetch_add(1, SeqCst)].store(1, SeqCst);
                    published.fetch_add(1, SeqCst);
                } else if read < published.load(SeqCst) {
                    assert!(slots[read].load(SeqCst) == 1, "bug: an empty slot was read");
                    read += 1;
                }
            }
        },
    );
}

/// A woken waiter takes a connection without asking whether a newcomer got there first.
fn stolen_wake_up() {
    let pool = (Mutex::new(4), Condvar::new(), zeros::<7>());
    together(7, pool, |(free, returned, queries), client| {
        let mut left = free.lock().unwrap();
        if *left == 0 {
            left = returned.wait(left).unwrap();
        }
        *left -= 1;
        let overdrawn = *left < 0;
        drop(left);
        assert!(!overdrawn, "bug: the pool lent more than it has");
        queries[client].fetch_add(1, SeqCst);
        *free.lock().unwrap() += 1;
        returned.notify_one();
    });
}

/// Buyers look under the read lock and book under the write lock. Only two want the same seat.
fn oversold_seat() {
    together(12, RwLock::new([false; 11]), |sold, buyer| {
        (0..buyer / 2).for_each(|_| drop(sold.read().unwrap()));
        let seat = if buyer == 11 { 1 } else { buyer };
        if !sold.read().unwrap()[seat] {
            let was_sold = std::mem::replace(&mut sold.write().unwrap()[seat], true);
            assert!(!was_sold, "bug: a seat was sold twice");
        }
    });
}

/// The turn is given away before the wish to enter is shown. A task that may not enter gives up.
fn swapped_peterson() {
    together(2, (zeros::<2>(), zeros()), |(wants, [turn, inside]), me| {
        let other = 1 - me;
        for _ in 0..2 {
            turn.store(other, SeqCst);
            wants[me].store(1, SeqCst);
            if wants[other].load(SeqCst) == 0 || turn.load(SeqCst) == me {
                assert!(
                    inside.fetch_add(1, SeqCst) == 0,
                    "bug: both tasks are inside"
                );
                inside.fetch_sub(1, SeqCst);
            }
            wants[me].store(0, SeqCst);
        }
    });
}

/// Once the log is long, a checkpoint copies it and clears it in separate lock sections.
fn lost_by_checkpoint() {
    let database = together(3, [0, 0].map(Mutex::new), |[log, saved], task| {
        if task < 2 {
            return (0..30).for_each(|_| *log.lock().unwrap() += 1);
        }
        let records = *log.lock().unwrap();
        if records >= 55 {
            *saved.lock().unwrap() += records;
            *log.lock().unwrap() = 0;
        }
    });
    let kept: u32 = database
        .iter()
        .map(|records| *records.lock().unwrap())
        .sum();
    assert!(kept == 60, "bug: a checkpoint lost a record");
}

/// Most tasks update one table. Three join two tables, and no two of those deadlock alone.
fn three_lock_cycle() {
    together(24, [0; 6].map(Mutex::new), |tables, task| {
        *tables[task % 6].lock().unwrap() += 1;
        if task % 8 == 5 {
            let outer = tables[task / 8].lock().unwrap();
            *tables[(task / 8 + 1) % 3].lock().unwrap() += *outer;
        }
        *tables[(task + 3) % 6].lock().unwrap() += 1;
    });
}

/// A worker takes a page, and only then counts itself busy. The monitor reads the queue twice to be safe.
fn early_quiescence() {
    let crawl = (
        Mutex::new(vec![2]),
        AtomicUsize::new(0),
        AtomicBool::new(false),
    );
    together(4, crawl, |(queue, busy, closed), task| {
        let is_empty = || queue.lock().unwrap().is_empty();
        if task == 3 {
            return closed.store(is_empty() && busy.load(SeqCst) == 0 && is_empty(), SeqCst);
        }
        loop {
            let Some(depth) = queue.lock().unwrap().pop() else {
                return;
            };
            busy.fetch_add(1, SeqCst);
            assert!(
                !closed.load(SeqCst),
                "bug: a page was fetched after the crawl closed"
            );
            if depth > 0 {
                queue.lock().unwrap().extend([depth - 1; 2]);
            }
            busy.fetch_sub(1, SeqCst);
        }
    });
}
