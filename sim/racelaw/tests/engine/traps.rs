//! What has gone wrong in other simulators.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic as real;
use std::time::Duration;

use racelaw::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use racelaw::sync::{Condvar, Mutex, mpsc};
use racelaw::{Explorer, FailureKind, Replay, Strategy, Verdict, thread};

use crate::bodies::*;

struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

pub fn recurse(depth: usize) -> usize {
    let frame = std::hint::black_box([depth; 64]);
    if depth == 0 {
        0
    } else {
        recurse(depth - 1) + frame[7]
    }
}

#[test]
fn a_thread_gets_the_stack_that_its_builder_asks_for_and_no_other_does() {
    let deep = |builder: thread::Builder| _ = builder.spawn(|| recurse(4000)).unwrap().join();
    let roomy = || thread::Builder::new().stack_size(16 << 20);
    let outcome = Explorer::new().seams_only(true).run(move || deep(roomy()));
    assert_verdict(&outcome, Verdict::Proved);

    let outcome = Explorer::new().run(move || {
        deep(roomy());
        deep(thread::Builder::new());
    });
    assert_eq!(failure_of(outcome).kind(), FailureKind::StackOverflow);
}

#[test]
fn a_search_lets_go_of_its_body_before_it_returns() {
    let captured = std::sync::Arc::new(());
    for _ in 0..100 {
        let copy = captured.clone();
        let _ = Explorer::new().schedules(2).run(move || drop(copy.clone()));
        assert_eq!(std::sync::Arc::strong_count(&captured), 1);
    }
}

#[test]
fn a_stack_overflow_is_a_failure_that_names_the_task_and_the_setting() {
    let body = || {
        _ = thread::Builder::new()
            .name("deep".into())
            .spawn(|| recurse(4000))
            .unwrap()
            .join()
    };
    let failure = failure_of(Explorer::new().run(body));
    assert_eq!(failure.kind(), FailureKind::StackOverflow);
    assert!(
        failure.to_string().contains("deep") && failure.message().contains("stack_size"),
        "{failure}"
    );
    assert!(
        matches!(Explorer::new().replay(failure.token(), body), Replay::Reproduced(again) if again == failure)
    );
    assert_verdict(
        &Explorer::new()
            .seams_only(true)
            .stack_size(16 << 20)
            .schedules(20)
            .run(body),
        Verdict::Proved,
    );
}

#[test]
fn a_failure_is_kept_although_shrinking_it_overflows_a_stack() {
    let runs = std::sync::atomic::AtomicUsize::new(0);
    let outcome = Explorer::new().run(move || {
        // The first run finds it, the second explains it, and the third is the shrinker's.
        if runs.fetch_add(1, std::sync::atomic::Ordering::Relaxed) == 2 {
            recurse(4000);
        }
        panic!("the first failure");
    });
    assert_eq!(outcome.schedules(), 1);
    assert_eq!(failure_of(outcome).message(), "the first failure");
}

#[test]
fn a_task_that_blocks_for_real_is_reported_with_its_last_step() {
    let failure = failure_of(
        Explorer::new()
            .watchdog(Duration::from_millis(300))
            .run(|| {
                let real = std::sync::Mutex::new(());
                in_parallel(2, |_| {
                    let _held = real.lock().unwrap();
                    thread::yield_now();
                });
            }),
    );
    assert_eq!(failure.kind(), FailureKind::Blocked);
    assert!(
        failure.message().contains("its last step: starts"),
        "{failure}"
    );
}

#[test]
fn every_task_of_a_failed_schedule_is_unwound() {
    for panics in [false, true] {
        let token = Arc::new(());
        let shared = token.clone();
        let failure = failure_of(Explorer::new().run(move || {
            let gate = Arc::new((Mutex::new(0), Condvar::new()));
            for _ in 0..3 {
                let (token, gate) = (shared.clone(), gate.clone());
                thread::spawn(move || {
                    let _kept = token;
                    let _tidy = OnDrop(|| *gate.0.lock().unwrap() += 1);
                    drop(gate.1.wait(gate.0.lock().unwrap()));
                });
            }
            let _held = gate.0.lock().unwrap();
            assert!(!panics);
            thread::park();
        }));
        assert_eq!(
            failure.kind(),
            if panics {
                FailureKind::Panic
            } else {
                FailureKind::Deadlock
            }
        );
        assert_eq!(
            Arc::strong_count(&token),
            1,
            "a task's stack was not unwound"
        );
    }
}

#[test]
fn a_destructor_that_joins_its_workers_survives_a_failure() {
    let token = Arc::new(());
    let shared = token.clone();
    failure_of(Explorer::new().run(move || {
        let _kept = shared.clone();
        let mut worker = Some(thread::spawn(thread::park));
        let _pool = OnDrop(|| worker.take().unwrap().join().unwrap());
        thread::park();
    }));
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn a_panic_is_reported_even_if_its_unwinding_deadlocks() {
    let failure = failure_of(Explorer::new().run(|| {
        thread::scope(|scope| {
            scope.spawn(thread::park);
            panic!("the first cause");
        })
    }));
    assert_eq!(
        (failure.kind(), failure.message()),
        (FailureKind::Panic, "the first cause")
    );
}

#[test]
fn a_panic_in_a_destructor_during_a_panic_does_not_abort_the_process() {
    let failure = failure_of(Explorer::new().run(|| {
        let _bomb = OnDrop(|| panic!("the second"));
        panic!("the first");
    }));
    assert!(failure.message().contains("would abort"), "{failure}");
    assert_verdict(&Explorer::new().run(atomic_increments), Verdict::Proved);
}

#[test]
fn one_tasks_unwinding_is_not_seen_by_the_others() {
    let outcome = Explorer::new().run(|| {
        let (busy, other) = (Mutex::new(0), std::sync::Mutex::new(()));
        in_parallel(2, |index| {
            if index == 0 {
                let unwound = catch_unwind(AssertUnwindSafe(|| {
                    let _tidy = OnDrop(|| {
                        *busy.lock().unwrap() += 1;
                        assert!(std::thread::panicking());
                    });
                    panic!("expected");
                }));
                assert!(unwound.is_err() && !std::thread::panicking());
            } else {
                let (_other, mut busy) = (other.lock().unwrap(), busy.lock().unwrap());
                thread::yield_now();
                *busy += 1;
                assert!(!std::thread::panicking());
            }
        });
        assert!(!busy.is_poisoned() && !other.is_poisoned());
    });
    assert_verdict(&outcome, Verdict::Proved);
}

#[test]
fn a_caught_panic_poisons_the_lock_that_it_held() {
    let seen = results(Explorer::new(), || {
        let lock = Mutex::new(0);
        thread::scope(|scope| {
            scope.spawn(|| {
                catch_unwind(|| {
                    let _held = lock.lock();
                    panic!("expected")
                })
                .is_err()
            });
            lock.lock().is_err()
        })
    });
    assert_eq!(seen, [false, true]);
}

#[test]
fn a_panic_in_a_thread_fails_the_schedule_even_if_its_result_is_ignored() {
    let failure = failure_of(Explorer::new().run(|| _ = thread::spawn(|| panic!("lost")).join()));
    assert_eq!(failure.message(), "lost");
}

#[test]
fn try_lock_sees_a_lock_that_is_held_for_no_step_at_all() {
    let body = || {
        let lock = Mutex::new(());
        thread::scope(|scope| {
            scope.spawn(|| drop(lock.lock()));
            lock.try_lock().is_ok()
        })
    };
    assert_eq!(results(Explorer::new(), body), [false, true]);
    failure_of(
        Explorer::new()
            .strategy(Strategy::Random)
            .run(move || assert!(body())),
    );
}

#[test]
fn try_recv_sees_every_state_of_its_channel() {
    let seen = results(Explorer::new(), || {
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(1));
        format!("{:?}", [receiver.try_recv(), receiver.try_recv()])
    });
    assert_eq!(
        seen,
        [
            "[Err(Empty), Err(Empty)]",
            "[Err(Empty), Ok(1)]",
            "[Ok(1), Err(Disconnected)]",
            "[Ok(1), Err(Empty)]"
        ]
    );
}

#[test]
fn static_atomics_and_empty_static_locks_start_fresh_in_each_schedule_and_job() {
    static HITS: AtomicUsize = AtomicUsize::new(5);
    static TURN: Mutex<()> = Mutex::new(());
    let body = || {
        in_parallel(2, |_| {
            let _turn = TURN.lock().unwrap();
            HITS.store(HITS.load(SeqCst) + 1, SeqCst);
        });
        assert_eq!(HITS.load(SeqCst), 7);
    };
    assert_verdict(
        &Explorer::new().strategy(Strategy::Random).jobs(4).run(body),
        Verdict::Sampled,
    );
    assert_verdict(&Explorer::new().run(body), Verdict::Proved);
    assert_eq!(HITS.load(SeqCst), 5);
}

#[test]
fn data_in_a_lock_that_outlives_a_schedule_is_inconclusive() {
    static LEDGER: Mutex<Vec<u8>> = Mutex::new(Vec::new());
    for strategy in [Strategy::Auto, Strategy::Exhaustive, Strategy::Random] {
        let outcome = Explorer::new()
            .strategy(strategy)
            .run(|| LEDGER.lock().unwrap().push(1));
        assert_verdict(&outcome, Verdict::Inconclusive);
        assert!(
            outcome.reason().unwrap().contains("\"LEDGER\"")
                && outcome.reason().unwrap().contains("LazyLock"),
            "{outcome}"
        );
    }
}

#[test]
fn a_lock_that_a_real_thread_holds_is_never_entered() {
    let lock = Arc::new(Mutex::new(0));
    let entered = Arc::new(real::AtomicBool::new(false));
    let _held = lock.lock().unwrap();
    let (inner, flag) = (lock.clone(), entered.clone());
    let outcome = Explorer::new().run(move || {
        let _guard = inner.lock();
        flag.store(true, SeqCst);
    });
    assert_verdict(&outcome, Verdict::Inconclusive);
    assert!(!entered.load(SeqCst));
}

#[test]
fn a_detached_thread_may_finish_but_not_stay() {
    assert_verdict(
        &Explorer::new()
            .seams_only(true)
            .run(|| drop(thread::spawn(thread::yield_now))),
        Verdict::Proved,
    );
    for stay in [thread::park as fn(), || {
        thread::sleep(Duration::from_secs(1))
    }] {
        assert_eq!(
            failure_of(Explorer::new().run(move || drop(thread::spawn(stay)))).kind(),
            FailureKind::Leak
        );
    }
}

#[test]
fn ten_thousand_tasks_can_be_alive_at_once() {
    let outcome = Explorer::new().schedules(4).jobs(1).run(|| {
        let barrier = racelaw::sync::Barrier::new(10_000);
        in_parallel(10_000, |_| _ = barrier.wait());
    });
    assert_verdict(&outcome, Verdict::Sampled);
}

#[test]
fn a_loop_that_catches_every_panic_does_not_hide_its_deadlock() {
    let failure = failure_of(Explorer::new().run(|| {
        let (_sender, jobs) = mpsc::channel::<()>();
        loop {
            _ = catch_unwind(AssertUnwindSafe(|| jobs.recv()));
        }
    }));
    assert_eq!(failure.kind(), FailureKind::Deadlock, "{failure}");
}

#[test]
fn a_panic_whose_payload_panics_when_dropped_is_an_ordinary_failure() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("dropped");
        }
    }
    let failure = failure_of(Explorer::new().run(|| std::panic::panic_any(Bomb)));
    assert_eq!(failure.kind(), FailureKind::Panic);
}
