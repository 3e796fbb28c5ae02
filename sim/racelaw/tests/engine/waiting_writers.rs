//! std's `RwLock` lets no reader past a writer that waits.

use std::sync::Arc;
use std::time::Duration;

use racelaw::sync::{Mutex, RwLock};
use racelaw::{Explorer, FailureKind, Verdict, thread};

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
        Verdict::Failed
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
    assert_eq!(opposite, Verdict::Failed);

    let alike = beside_a_writer(|lock| {
        let mutex = Mutex::new(());
        in_parallel(2, |_| drop((lock.read(), mutex.lock())));
    });
    assert_eq!(alike, Verdict::Proved);
}

#[test]
fn a_second_read_lock_deadlocks_behind_a_waiting_writer() {
    let body = |writes: bool| {
        move || {
            let lock = RwLock::new(0);
            in_parallel(2, |index| match index {
                1 if writes => *lock.write().unwrap() += 1,
                _ => drop((lock.read().unwrap(), lock.read().unwrap())),
            });
        }
    };
    let failure = failure_of(exhaustive().run(body(true)));
    assert!(failure.message().contains("behind a writer"), "{failure}");
    assert_verdict(&Explorer::new().run(body(false)), Verdict::Proved);
}

#[test]
fn a_deadlock_says_which_reader_waits_behind_a_writer() {
    let failure = failure_of(exhaustive().run(|| {
        let config = RwLock::new(0);
        let log = Mutex::new(());
        in_parallel(3, |index| match index {
            0 => drop((config.read().unwrap(), log.lock().unwrap())),
            1 => drop((log.lock().unwrap(), config.read().unwrap())),
            _ => *config.write().unwrap() += 1,
        });
    }));
    assert_eq!(failure.kind(), FailureKind::Deadlock);
    let wait = r#"waits behind a writer to read-lock "config""#;
    assert!(failure.message().contains(wait), "{failure}");
}

#[test]
fn try_read_may_fail_while_only_readers_hold_the_lock() {
    let taken = results(Explorer::new(), || {
        let lock = Arc::new(RwLock::new(0));
        let (_first, other) = (lock.read().unwrap(), lock.clone());
        thread::spawn(move || *other.write().unwrap() += 1);
        lock.try_read().is_ok()
    });
    assert_eq!(taken, [false, true]);
}

fn after(seconds: u64) {
    thread::sleep(Duration::from_secs(seconds));
}

#[test]
fn a_writer_that_has_long_waited_may_be_overtaken_when_the_lock_comes_free() {
    let rivals: [fn(&RwLock<u8>) -> u8; 2] =
        [|lock| *lock.read().unwrap(), |lock| *lock.write().unwrap()];
    for rival in rivals {
        let seen = results(Explorer::new(), move || {
            let lock = RwLock::new(0);
            thread::scope(|scope| {
                let reading = lock.read();
                scope.spawn(|| *lock.write().unwrap() = 1);
                after(1);
                drop(reading);
                rival(&lock)
            })
        });
        assert_eq!(seen, [0, 1]);
    }
}

#[test]
fn a_writer_may_go_before_an_earlier_reader_however_the_holder_took_the_lock() {
    let seen = results(Explorer::new(), || {
        let lock = RwLock::new(0);
        thread::scope(|scope| {
            let writing = lock.try_write().unwrap();
            let reader = scope.spawn(|| *lock.read().unwrap());
            after(1);
            scope.spawn(|| *lock.write().unwrap() = 1);
            after(1);
            drop(writing);
            reader.join().unwrap()
        })
    });
    assert_eq!(seen, [0, 1]);
}

#[test]
fn a_writer_that_is_seen_to_be_done_turns_no_reader_away() {
    let verdict = beside_a_writer(|lock| {
        if lock.try_write().is_ok_and(|written| *written == 1) {
            assert!(lock.try_read().is_ok());
        }
    });
    assert_eq!(verdict, Verdict::Proved);
}

#[test]
fn a_writer_that_can_be_starved_is_sampled_without_following_ever_longer_schedules() {
    let rounds = Arc::new(std::sync::Mutex::new(0));
    let counted = rounds.clone();
    let outcome = Explorer::new().schedules(1_500).run(move || {
        let stop = RwLock::new(false);
        in_parallel(2, |index| match index {
            0 => {
                while let Some(_reading) = stop.read().ok().filter(|stop| !**stop) {
                    *counted.lock().unwrap() += 1;
                    after(2);
                }
            }
            _ => (after(1), *stop.write().unwrap() = true).1,
        });
    });
    assert_verdict(&outcome, Verdict::Sampled);
    assert!(*rounds.lock().unwrap() < 400_000, "{rounds:?}");
}
