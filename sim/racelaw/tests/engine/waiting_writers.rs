//! std's `RwLock` lets no reader past a writer that waits, which no order of steps shows.

use racelaw::sync::{Mutex, RwLock};
use racelaw::{Verdict, thread};

use crate::bodies::*;

fn beside_a_writer(readers: fn(&RwLock<u8>)) -> Verdict {
    let outcome = exhaustive().run(move || {
        let lock = RwLock::new(0);
        in_parallel(2, |index| match index {
            0 => *lock.write().unwrap() += 1,
            _ => readers(&lock),
        });
    });
    outcome.verdict()
}

fn joins_a_reader_while_reading(lock: &RwLock<u8>) {
    let _reading = lock.read();
    thread::scope(|scope| _ = scope.spawn(|| drop(lock.read())));
}

#[test]
fn a_reader_that_joins_another_is_proved_only_if_no_writer_can_come_between() {
    assert_eq!(
        beside_a_writer(joins_a_reader_while_reading),
        Verdict::Sampled
    );

    let outcome = exhaustive().run(|| {
        let lock = RwLock::new(0);
        drop(lock.write());
        joins_a_reader_while_reading(&lock);
        drop(lock.write());
    });
    assert_verdict(&outcome, Verdict::Proved);
}

#[test]
fn readers_that_also_take_a_mutex_are_proved_only_if_they_take_both_in_one_order() {
    let opposite = beside_a_writer(|lock| {
        let mutex = Mutex::new(());
        in_parallel(2, |index| match index {
            0 => drop((lock.read(), mutex.lock())),
            _ => drop((mutex.lock(), lock.read())),
        });
    });
    assert_eq!(opposite, Verdict::Sampled);

    let alike = beside_a_writer(|lock| {
        let mutex = Mutex::new(());
        in_parallel(2, |_| drop((lock.read(), mutex.lock())));
    });
    assert_eq!(alike, Verdict::Proved);
}
