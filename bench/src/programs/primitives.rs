//! One program for each primitive.

use std::sync::Arc;

use super::crew::together;
use super::sync::atomic::{AtomicBool, Ordering::SeqCst};
use super::sync::{Barrier, Condvar, Mutex, RwLock, mpsc};
use super::{thread, threaded};
use crate::programs::Program;

const TURNS: usize = 30;

/// Every primitive.
pub const ALL: &[Program] = &[
    ("`Mutex::lock`", || threaded::counter(3, TURNS)),
    ("`Mutex::try_lock`", try_lock),
    ("`RwLock`", readers_and_a_writer),
    ("`Condvar`", round_robin),
    ("`Barrier`", phases),
    ("atomics", || threaded::tally(3, TURNS)),
    ("`channel`", || threaded::fan_in(3, TURNS)),
    ("`sync_channel(0)`", rendezvous),
    ("`park`", parking),
    ("`yield_now`", || {
        _ = together(3, (), |(), _| (0..TURNS).for_each(|_| thread::yield_now()))
    }),
    ("`spawn` and `join`", || _ = together(TURNS, (), |(), _| ())),
    ("`scope`", scoped),
];

fn try_lock() {
    let taken = together(3, Mutex::new(0), |taken, _| {
        (0..TURNS)
            .flat_map(|_| taken.try_lock())
            .for_each(|mut taken| *taken += 1);
    });
    assert!(*taken.lock().unwrap() > 0);
}

fn readers_and_a_writer() {
    together(4, RwLock::new((0, 0)), |pair, task| {
        for turn in 0..TURNS {
            if task == 0 {
                *pair.write().unwrap() = (turn, turn);
            } else {
                let (left, right) = *pair.read().unwrap();
                assert_eq!(left, right);
            }
        }
    });
}

fn round_robin() {
    let shared = together(3, (Mutex::new(0), Condvar::new()), |(turn, moved), task| {
        for _ in 0..TURNS / 3 {
            *moved
                .wait_while(turn.lock().unwrap(), |turn| *turn % 3 != task)
                .unwrap() += 1;
            moved.notify_all();
        }
    });
    assert_eq!(*shared.0.lock().unwrap(), TURNS);
}

fn phases() {
    together(3, Barrier::new(3), |barrier, _| {
        (0..TURNS).for_each(|_| _ = barrier.wait())
    });
}

fn rendezvous() {
    let (sender, receiver) = mpsc::sync_channel(0);
    let producer = thread::spawn(move || (0..TURNS).for_each(|turn| sender.send(turn).unwrap()));
    assert!(receiver.iter().eq(0..TURNS));
    producer.join().unwrap();
}

fn parking() {
    let (serving, main) = (Arc::new(AtomicBool::new(false)), thread::current());
    let play = |serving: &AtomicBool, side: bool, other: &thread::Thread| {
        for _ in 0..TURNS {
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

fn scoped() {
    let mut slots = [0; TURNS];
    thread::scope(|scope| {
        slots
            .iter_mut()
            .for_each(|slot| _ = scope.spawn(move || *slot = 1))
    });
    assert_eq!(slots, [1; TURNS]);
}
