//! One program for each of std's primitives. A size of 10 gives it ten times the turns.

use std::cell::Cell;
use std::sync::Arc;

use super::crew::together;
use super::sync::atomic::{AtomicBool, Ordering::SeqCst};
use super::sync::{Barrier, Condvar, Mutex, Once, RwLock, mpsc};
use super::{asynchronous, task, thread, thread_local, threaded};
use crate::programs::SizedProgram;

const TURNS: usize = 30;

/// Every primitive.
pub const ALL: &[SizedProgram] = &[
    ("`Mutex::lock`", |size| threaded::counter(3, TURNS * size)),
    ("`Mutex::try_lock`", |size| try_lock(TURNS * size)),
    ("`RwLock`", |size| readers_and_a_writer(TURNS * size)),
    ("`Condvar`", |size| round_robin(TURNS * size)),
    ("`Barrier`", |size| phases(TURNS * size)),
    ("`Once`", |size| first_calls(TURNS * size)),
    ("atomics", |size| threaded::tally(3, TURNS * size)),
    ("`channel`", |size| threaded::fan_in(3, TURNS * size)),
    ("`sync_channel(0)`", |size| rendezvous(TURNS * size)),
    ("`park`", |size| parking(TURNS * size)),
    ("`yield_now`, `thread_local!`", |size| yields(TURNS * size)),
    ("`spawn` and `join`", |size| {
        together(TURNS * size, (), |(), _| ());
    }),
    ("`scope`", |size| scoped(TURNS * size)),
    ("async `spawn` and await", |size| tasks(TURNS * size)),
    ("async `yield_now`", |size| {
        asynchronous::counter(3, TURNS * size, false)
    }),
];

fn try_lock(turns: usize) {
    let taken = together(3, Mutex::new(0), move |taken, _| {
        (0..turns)
            .flat_map(|_| taken.try_lock())
            .for_each(|mut taken| *taken += 1);
    });
    assert!(*taken.lock().unwrap() > 0);
}

fn readers_and_a_writer(turns: usize) {
    together(4, RwLock::new((0, 0)), move |pair, task| {
        for turn in 0..turns {
            if task == 0 {
                *pair.write().unwrap() = (turn, turn);
            } else {
                let (left, right) = *pair.read().unwrap();
                assert_eq!(left, right);
            }
        }
    });
}

fn round_robin(turns: usize) {
    let shared = (Mutex::new(0), Condvar::new());
    let shared = together(3, shared, move |(turn, moved), task| {
        for _ in 0..turns / 3 {
            *moved
                .wait_while(turn.lock().unwrap(), |turn| *turn % 3 != task)
                .unwrap() += 1;
            moved.notify_all();
        }
    });
    assert_eq!(*shared.0.lock().unwrap(), turns);
}

fn phases(turns: usize) {
    together(3, Barrier::new(3), move |barrier, _| {
        (0..turns).for_each(|_| _ = barrier.wait())
    });
}

/// Every call is on a `Once` that is new to its task. shuttle takes no step on one that is known to be done.
fn first_calls(turns: usize) {
    let all: Vec<_> = (0..turns).map(|_| Once::new()).collect();
    let all = together(3, all, |all, _| {
        all.iter().for_each(|once| once.call_once(|| ()))
    });
    assert!(all.iter().all(Once::is_completed));
}

fn rendezvous(turns: usize) {
    let (sender, receiver) = mpsc::sync_channel(0);
    let producer = thread::spawn(move || (0..turns).for_each(|turn| sender.send(turn).unwrap()));
    assert!(receiver.iter().eq(0..turns));
    producer.join().unwrap();
}

fn parking(turns: usize) {
    let (serving, main) = (Arc::new(AtomicBool::new(false)), thread::current());
    let play = move |serving: &AtomicBool, side: bool, other: &thread::Thread| {
        for _ in 0..turns {
            while serving.load(SeqCst) != side {
                thread::park();
            }
            serving.store(!side, SeqCst);
            other.unpark();
        }
    };
    let far_side = serving.clone();
    let other = thread::spawn(move || play(&far_side, true, &main));
    play(&serving, false, other.thread());
    other.join().unwrap();
}

fn yields(turns: usize) {
    thread_local!(static TAKEN: Cell<usize> = Cell::new(0));
    together(3, (), move |(), _| {
        for turn in 0..turns {
            assert_eq!(TAKEN.with(|taken| taken.replace(turn + 1)), turn);
            thread::yield_now();
        }
    });
}

fn scoped(count: usize) {
    let mut slots = vec![0; count];
    thread::scope(|scope| {
        slots
            .iter_mut()
            .for_each(|slot| _ = scope.spawn(move || *slot = 1))
    });
    assert!(slots.iter().all(|&slot| slot == 1));
}

fn tasks(count: usize) {
    task::block_on(async {
        let start = |index| task::spawn(async move { index });
        let handles: Vec<_> = (0..count).map(start).collect();
        for (index, handle) in handles.into_iter().enumerate() {
            assert_eq!(handle.await.unwrap(), index);
        }
    });
}
