//! The virtual clock.

use std::time::Duration;

use racelaw::sync::atomic::{AtomicBool, Ordering::SeqCst};
use racelaw::sync::{Condvar, Mutex, mpsc};
use racelaw::time::Instant;
use racelaw::{Explorer, FailureKind, Verdict, thread};

use crate::bodies::*;

const HOUR: Duration = Duration::from_secs(3600);

#[test]
fn sleeps_take_exactly_their_time_and_steps_take_none() {
    let seen = results(Explorer::new(), || {
        let start = Instant::now();
        in_parallel(3, |index| thread::sleep(HOUR * index as u32));
        take_turns(2, 2);
        start.elapsed()
    });
    assert_eq!(seen, [2 * HOUR]);
}

#[test]
fn timers_due_together_fire_in_every_order_and_others_in_theirs() {
    let wakers = |hours: [u32; 3]| {
        results(Explorer::new(), move || {
            let order = Mutex::new(Vec::new());
            in_parallel(3, |index| {
                thread::sleep(HOUR * hours[index]);
                order.lock().unwrap().push(index);
            });
            order.into_inner().unwrap()
        })
    };
    assert_eq!(wakers([1, 1, 1]).len(), 6);
    assert_eq!(wakers([2, 1, 2]), [[1, 0, 2], [1, 2, 0]]);
}

#[test]
fn a_timed_wait_races_only_with_what_happens_at_its_deadline() {
    for (hours, expected) in [(1, &[false][..]), (2, &[false, true]), (3, &[true])] {
        let on_condvar = results(Explorer::new(), move || {
            let (lock, changed) = (Mutex::new(()), Condvar::new());
            thread::scope(|scope| {
                scope.spawn(|| (thread::sleep(HOUR * hours), changed.notify_one()));
                changed
                    .wait_timeout(lock.lock().unwrap(), 2 * HOUR)
                    .unwrap()
                    .1
                    .timed_out()
            })
        });
        let on_channel = results(Explorer::new(), move || {
            let (sender, receiver) = mpsc::channel();
            thread::scope(|scope| {
                scope.spawn(|| (thread::sleep(HOUR * hours), sender.send(())));
                receiver.recv_timeout(2 * HOUR).is_err()
            })
        });
        assert_eq!((&on_condvar[..], &on_channel[..]), (expected, expected));
    }
}

#[test]
fn a_lock_held_across_a_sleep_is_taken_in_either_order() {
    let seen = results(Explorer::new(), || {
        let (lock, start) = (Mutex::new(()), Instant::now());
        thread::scope(|scope| {
            scope.spawn(|| _ = (lock.lock(), thread::sleep(HOUR)));
            drop(lock.lock());
            start.elapsed()
        })
    });
    assert_eq!(seen, [Duration::ZERO, HOUR]);
}

#[test]
fn a_sleep_without_end_is_a_deadlock() {
    assert_eq!(
        failure_of(Explorer::new().run(|| thread::sleep(Duration::MAX))).kind(),
        FailureKind::Deadlock
    );
}

#[test]
fn a_lease_expires_under_its_holder_only_if_stalls_are_asked_for() {
    let body = || {
        let (expired, start) = (AtomicBool::new(false), Instant::now());
        in_parallel(2, |index| match index {
            0 if start.elapsed() < HOUR => assert!(!expired.load(SeqCst), "used after expiry"),
            0 => {}
            _ => (thread::sleep(HOUR), expired.store(true, SeqCst)).1,
        });
    };
    assert_verdict(&Explorer::new().run(body), Verdict::Proved);
    for explorer in [Explorer::new(), exhaustive()] {
        assert!(
            failure_of(explorer.stalls(1).run(body))
                .to_string()
                .contains("stalls")
        );
    }
}

#[test]
fn a_notification_does_not_end_a_stall_and_so_cut_a_later_sleep_short() {
    let slept = results(Explorer::new().stalls(1), || {
        let (lock, changed) = (Mutex::new(()), Condvar::new());
        thread::scope(|scope| {
            scope.spawn(|| {
                thread::sleep(HOUR);
                changed.notify_one();
                thread::sleep(HOUR);
            });
            drop(changed.wait_timeout(lock.lock().unwrap(), HOUR));
            let start = Instant::now();
            thread::sleep(5 * HOUR);
            start.elapsed()
        })
    });
    assert_eq!(slept, [5 * HOUR]);
}

#[test]
fn a_stall_may_outlast_several_timers() {
    let is_done_in_time = || {
        let done = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| done.store(true, SeqCst));
            (0..2).for_each(|_| thread::sleep(HOUR));
            done.load(SeqCst)
        })
    };
    assert_eq!(results(Explorer::new().stalls(1), is_done_in_time), [true]);
    assert_eq!(
        results(Explorer::new().stalls(2), is_done_in_time),
        [false, true]
    );
}

#[test]
fn a_task_may_stall_before_it_unlocks_hangs_up_or_ends() {
    let is_done_in_time: [fn() -> bool; 3] = [
        || {
            let lock = Mutex::new(());
            thread::scope(|scope| {
                scope.spawn(|| drop(lock.lock()));
                thread::sleep(HOUR);
                // A task that stalled before it locked is through by now.
                thread::sleep(HOUR);
                lock.try_lock().is_ok()
            })
        },
        || {
            let (sender, receiver) = racelaw::sync::mpsc::channel::<()>();
            thread::scope(|scope| {
                scope.spawn(move || drop(sender));
                receiver.recv_timeout(HOUR) == Err(std::sync::mpsc::RecvTimeoutError::Disconnected)
            })
        },
        || {
            thread::scope(|scope| {
                let other = scope.spawn(|| ());
                thread::sleep(HOUR);
                other.is_finished()
            })
        },
    ];
    for body in is_done_in_time {
        assert_eq!(results(Explorer::new(), body), [true]);
        assert_eq!(results(Explorer::new().stalls(2), body), [false, true]);
        failure_of(Explorer::new().stalls(2).run(move || assert!(body())));
    }
}
