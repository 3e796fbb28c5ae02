//! An exhaustive search makes one run for each distinct order. The figures are from the papers.

use std::sync::Arc;

use racelaw::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use racelaw::sync::{Mutex, RwLock, mpsc};
use racelaw::{Verdict, choose, fault, thread};

use crate::bodies::*;

#[track_caller]
fn assert_orders(expected: u64, body: impl Fn() + Send + Sync + 'static) {
    let runs = Arc::new(std::sync::atomic::AtomicU64::new(0));
    let counter = runs.clone();
    let outcome = exhaustive().faults(2).run(move || {
        counter.fetch_add(1, SeqCst);
        body();
    });
    assert_verdict(&outcome, Verdict::Proved);
    assert_eq!(outcome.orders().unwrap().distinct, expected);
    assert_eq!(
        outcome.schedules(),
        expected + 2,
        "one run for each order, and two repeats"
    );
    assert_eq!(runs.load(SeqCst), outcome.schedules());
}

fn cells(count: usize) -> Vec<AtomicUsize> {
    (0..count).map(|_| AtomicUsize::new(0)).collect()
}

#[test]
fn tasks_that_take_one_lock_run_in_every_order_once() {
    for (tasks, turns, orders) in [(2, 3, 20), (3, 2, 90), (3, 3, 1680), (5, 1, 120)] {
        assert_orders(orders, move || take_turns(tasks, turns));
    }
}

#[test]
fn readers_of_one_write_give_a_power_of_two() {
    for readers in [2, 8, 11] {
        assert_orders(1 << readers, move || {
            let cells = cells(readers + 1);
            in_parallel(readers + 1, |index| match index {
                0 => cells[0].store(1, SeqCst),
                _ => _ = cells[index].load(SeqCst) + cells[0].load(SeqCst),
            });
        });
    }
}

#[test]
fn lastzero_has_its_known_counts() {
    for (size, orders) in [(5, 64), (10, 3328), (15, 147_456)] {
        assert_orders(orders, move || {
            let array = cells(size + 1);
            in_parallel(size + 1, |index| match index {
                0 => _ = (0..=size).rev().find(|&at| array[at].load(SeqCst) == 0),
                _ => array[index].store(array[index - 1].load(SeqCst) + 1, SeqCst),
            });
        });
    }
}

#[test]
fn indexer_has_its_known_counts() {
    for (tasks, orders) in [(12, 8), (15, 4096)] {
        assert_orders(orders, move || {
            let table = cells(128);
            in_parallel(tasks, |task| {
                for word in (1..=4).map(|message| message * 11 + task) {
                    let mut slot = word * 7 % 128;
                    while table[slot]
                        .compare_exchange(0, word, SeqCst, SeqCst)
                        .is_err()
                    {
                        slot = (slot + 1) % 128;
                    }
                }
            });
        });
    }
}

#[test]
fn filesystem_has_its_known_counts() {
    for (tasks, orders) in [(16, 8), (19, 64)] {
        assert_orders(orders, move || {
            let inodes: Vec<_> = (0..32).map(|_| Mutex::new(0)).collect();
            let busy: Vec<_> = (0..26).map(|_| Mutex::new(false)).collect();
            in_parallel(tasks, |task| {
                let mut inode = inodes[task].lock().unwrap();
                let mut block = task * 2 % 26;
                while std::mem::replace(&mut *busy[block].lock().unwrap(), true) {
                    block = (block + 1) % 26;
                }
                *inode = block + 1;
            });
        });
    }
}

#[test]
fn read_locks_commute_with_one_another() {
    assert_orders(1 << 4, || {
        let lock = RwLock::new(0);
        in_parallel(5, |index| match index {
            0 => *lock.write().unwrap() = 1,
            _ => drop(lock.read().unwrap()),
        });
    });
}

#[test]
fn only_the_sends_of_a_channel_race() {
    assert_orders(90, || {
        let (sender, receiver) = mpsc::channel();
        for _ in 0..3 {
            let sender = sender.clone();
            thread::spawn(move || (0..2).for_each(|number| sender.send(number).unwrap()));
        }
        drop(sender);
        assert_eq!(receiver.iter().count(), 6);
    });
}

#[test]
fn choices_multiply_with_orders() {
    assert_orders(27 * 6, || {
        let last = AtomicUsize::new(0);
        in_parallel(3, |_| last.store(choose(3), SeqCst));
    });
}

#[test]
fn faults_stay_within_their_budget() {
    assert_orders((1 + 4 + 6) * 24, || {
        let faults = AtomicUsize::new(0);
        in_parallel(4, |_| _ = faults.fetch_add(fault("lost").into(), SeqCst));
        assert!(faults.into_inner() <= 2);
    });
}
