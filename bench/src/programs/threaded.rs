//! Programs on threads.

use std::collections::VecDeque;

use super::crew::together;
use super::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use super::sync::{Condvar, Mutex, mpsc};
use super::thread;
use crate::programs::Program;

/// Programs of the size that a test usually has.
pub const USUAL: &[Program] = &[
    ("one lock, 2 tasks × 2 turns", || counter(2, 2)),
    ("one lock, 4 tasks × 25 turns", || counter(4, 25)),
    ("transfers under two locks, 5 tasks", transfers),
    ("bounded buffer on condvars, 4 tasks", bounded_buffer),
    ("channel, 4 senders", || fan_in(4, 20)),
    ("pipeline of bounded channels, 4 tasks", pipeline),
    ("atomic compare-and-swap, 4 tasks", compare_and_swap),
];

/// Programs of a thousand tasks.
pub const CROWDED: &[Program] = &[
    ("one lock, 1,000 tasks", || counter(1000, 2)),
    ("one atomic, 1,000 tasks", || tally(1000, 4)),
    ("channel, 1,000 senders", || fan_in(1000, 2)),
];

/// Each task adds to one total under a lock.
pub fn counter(tasks: usize, turns: usize) {
    let total = together(tasks, Mutex::new(0), move |total, _| {
        (0..turns).for_each(|_| *total.lock().unwrap() += 1);
    });
    assert_eq!(*total.lock().unwrap(), tasks * turns);
}

/// Each task adds to one atomic.
pub fn tally(tasks: usize, turns: usize) {
    let total = together(tasks, AtomicUsize::new(0), move |total, _| {
        (0..turns).for_each(|_| _ = total.fetch_add(1, SeqCst));
    });
    assert_eq!(total.load(SeqCst), tasks * turns);
}

/// Each task sends to one receiver.
pub fn fan_in(senders: usize, messages: usize) {
    let (sender, receiver) = mpsc::channel();
    let start = |sender: mpsc::Sender<usize>| {
        thread::spawn(move || (0..messages).for_each(|message| sender.send(message).unwrap()))
    };
    let threads: Vec<_> = std::iter::repeat_n(sender, senders).map(start).collect();
    assert_eq!(receiver.iter().count(), senders * messages);
    threads
        .into_iter()
        .for_each(|thread| thread.join().unwrap());
}

fn transfers() {
    let accounts = together(5, [100; 4].map(Mutex::new), |accounts, task| {
        for turn in 0..10 {
            let (one, other) = ((task + turn) % 4, (task + turn + 1) % 4);
            let mut from = accounts[one.min(other)].lock().unwrap();
            let mut to = accounts[one.max(other)].lock().unwrap();
            (*from, *to) = (*from - 1, *to + 1);
        }
    });
    assert_eq!(
        accounts
            .iter()
            .map(|account| *account.lock().unwrap())
            .sum::<i32>(),
        400
    );
}

fn bounded_buffer() {
    let buffer = (Mutex::new(VecDeque::new()), Condvar::new(), Condvar::new());
    let buffer = together(4, buffer, |(items, has_room, has_items), task| {
        for item in 0..15 {
            let items = items.lock().unwrap();
            if task < 2 {
                has_room
                    .wait_while(items, |items| items.len() == 2)
                    .unwrap()
                    .push_back(item);
                has_items.notify_one();
            } else {
                has_items
                    .wait_while(items, |items| items.is_empty())
                    .unwrap()
                    .pop_front();
                has_room.notify_one();
            }
        }
    });
    assert!(buffer.0.lock().unwrap().is_empty());
}

fn pipeline() {
    let (source, mut last) = mpsc::sync_channel(2);
    let mut threads = vec![thread::spawn(move || {
        (0..15).for_each(|item| source.send(item).unwrap())
    })];
    for _ in 0..2 {
        let (output, next) = mpsc::sync_channel(2);
        let input = std::mem::replace(&mut last, next);
        threads.push(thread::spawn(move || {
            input.iter().for_each(|item| output.send(item + 1).unwrap())
        }));
    }
    assert!(last.iter().eq(2..17));
    threads
        .into_iter()
        .for_each(|thread| thread.join().unwrap());
}

fn compare_and_swap() {
    let total = together(4, AtomicUsize::new(0), |total, _| {
        for _ in 0..15 {
            let mut seen = total.load(SeqCst);
            while let Err(now) = total.compare_exchange(seen, seen + 1, SeqCst, SeqCst) {
                seen = now;
            }
        }
    });
    assert_eq!(total.load(SeqCst), 60);
}
