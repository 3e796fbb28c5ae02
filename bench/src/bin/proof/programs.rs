//! The programs to prove, at sizes that the peers finish in seconds.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use super::{AtomicUsize, Mutex, lock, thread};

/// Those within loom's five threads come first. Nothing is tuned on those that are called new.
pub const ALL: &[(&str, fn())] = &[
    ("one lock, 3 tasks × 2 turns", || take_turns(3, 2)),
    ("one lock, 3 tasks × 3 turns", || take_turns(3, 3)),
    ("one lock, 2 tasks × 6 turns", || take_turns(2, 6)),
    ("philosophers, 4", || philosophers(4)),
    ("readers(3)", || readers(3)),
    ("lastzero(3)", || lastzero(3)),
    ("writers to one atomic, 3 tasks × 2", || writers(3, 2)),
    ("new: a sharded table, 3 tasks", || shards(3)),
    ("new: a lazy cell, 3 tasks", || lazy_cell(3)),
    ("new: a claimed flag, 3 tasks", || claim(3)),
    ("one lock, 7 tasks × 1 turn", || take_turns(7, 1)),
    ("philosophers, 11", || philosophers(11)),
    ("readers(6)", || readers(6)),
    ("lastzero(10)", || lastzero(10)),
    ("new: a sharded table, 5 tasks", || shards(5)),
    ("new: a lazy cell, 4 tasks", || lazy_cell(4)),
    ("new: a claimed flag, 6 tasks", || claim(6)),
];

fn together<S: Send + Sync + 'static>(
    count: usize,
    shared: S,
    work: impl Fn(&S, usize) + Copy + Send + 'static,
) -> Arc<S> {
    let shared = Arc::new(shared);
    let mut threads = Vec::new();
    for index in 0..count {
        let shared = shared.clone();
        threads.push(thread::spawn(move || work(&shared, index)));
    }
    threads
        .into_iter()
        .for_each(|thread| thread.join().unwrap());
    shared
}

fn cells(count: usize) -> Vec<AtomicUsize> {
    (0..count).map(|_| AtomicUsize::new(0)).collect()
}

fn take_turns(tasks: usize, turns: usize) {
    let total = together(tasks, Mutex::new(0), move |total, _| {
        (0..turns).for_each(|_| *lock(total) += 1)
    });
    assert_eq!(*lock(&total), tasks * turns);
}

fn philosophers(seats: usize) {
    let forks: Vec<_> = (0..seats).map(|_| Mutex::new(0)).collect();
    let forks = together(seats, forks, move |forks, seat| {
        let next = (seat + 1) % seats;
        let mut first = lock(&forks[seat.min(next)]);
        *lock(&forks[seat.max(next)]) += 1;
        *first += 1;
    });
    assert!(forks.iter().all(|fork| *lock(fork) == 2));
}

fn readers(count: usize) {
    together(count + 1, cells(count + 1), |cells, task| match task {
        0 => cells[0].store(1, SeqCst),
        _ => assert!(cells[task].load(SeqCst) + cells[0].load(SeqCst) <= 1),
    });
}

fn lastzero(size: usize) {
    together(size + 1, cells(size + 1), move |array, task| match task {
        0 => assert!((0..=size).rev().any(|at| array[at].load(SeqCst) == 0)),
        _ => array[task].store(array[task - 1].load(SeqCst) + 1, SeqCst),
    });
}

fn writers(tasks: usize, turns: usize) {
    let last = together(tasks, AtomicUsize::new(0), move |last, _| {
        (1..=turns).for_each(|turn| last.store(turn, SeqCst))
    });
    assert!(last.load(SeqCst) > 0);
}

/// Each task files an entry in one shard, and then in the other.
fn shards(tasks: usize) {
    let shards = [(); 2].map(|()| Mutex::new(Vec::new()));
    let shards = together(tasks, shards, |shards, task| {
        lock(&shards[task % 2]).push(task);
        lock(&shards[1 - task % 2]).push(task);
    });
    assert!(shards.iter().all(|shard| lock(shard).len() == tasks));
}

/// Double-checked initialisation.
fn lazy_cell(tasks: usize) {
    let cell = (AtomicUsize::new(0), Mutex::new(0));
    let cell = together(tasks, cell, |(ready, inits), _| {
        if ready.load(SeqCst) == 0 {
            let mut inits = lock(inits);
            if *inits == 0 {
                *inits += 1;
                ready.store(1, SeqCst);
            }
        }
    });
    assert_eq!(*lock(&cell.1), 1);
}

fn claim(tasks: usize) {
    let shared = (AtomicUsize::new(0), Mutex::new(0));
    let shared = together(tasks, shared, |(claimed, winners), _| {
        if claimed.compare_exchange(0, 1, SeqCst, SeqCst).is_ok() {
            *lock(winners) += 1;
        }
    });
    assert_eq!(*lock(&shared.1), 1);
}
