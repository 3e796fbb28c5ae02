//! Async tasks.

use std::future::{pending, poll_fn};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use racelaw::sync::Mutex;
use racelaw::task::{block_on, drop_at_any_await, spawn, yield_now};
use racelaw::time::{Instant, sleep, timeout};
use racelaw::{Explorer, FailureKind, Strategy, Verdict};

use crate::bodies::*;

const SECOND: Duration = Duration::from_secs(1);

#[test]
fn a_task_is_preempted_between_two_lock_sections_with_no_await() {
    for explorer in [Explorer::new(), exhaustive(), exhaustive().seams_only(true)] {
        let failure = failure_of(explorer.run(|| {
            let total = Arc::new(Mutex::new(0));
            let add = || {
                let total = total.clone();
                spawn(async move {
                    let seen = *total.lock().unwrap();
                    *total.lock().unwrap() = seen + 1;
                })
            };
            let (first, second) = (add(), add());
            block_on(async { (first.await.unwrap(), second.await.unwrap()) });
            assert_eq!(*total.lock().unwrap(), 2);
        }));
        assert_eq!(failure.preemptions(), 1, "{failure}");
    }
}

#[test]
fn polls_that_share_unseen_state_run_in_every_order() {
    let seen = results(Explorer::new(), || {
        let order = Arc::new(std::sync::Mutex::new(String::new()));
        let tasks = ['a', 'b'].map(|letter| {
            let order = order.clone();
            spawn(async move {
                order.lock().unwrap().push(letter);
                yield_now().await;
                order.lock().unwrap().push(letter);
            })
        });
        tasks.into_iter().for_each(|task| block_on(task).unwrap());
        order.lock().unwrap().clone()
    });
    assert_eq!(seen, ["aabb", "abab", "abba", "baab", "baba", "bbaa"]);
}

#[test]
fn an_abort_lands_before_any_poll_or_not_at_all() {
    for seams_only in [false, true] {
        let seen = results(Explorer::new().seams_only(seams_only), || {
            let stage = Arc::new(Mutex::new(0));
            let progress = stage.clone();
            let task = spawn(async move {
                *progress.lock().unwrap() = 1;
                yield_now().await;
                *progress.lock().unwrap() = 2;
            });
            task.abort();
            (block_on(task).is_ok(), *stage.lock().unwrap())
        });
        assert_eq!(seen, [(false, 0), (false, 1), (true, 2)]);
    }
}

#[test]
fn a_timeout_fires_at_its_deadline_and_loses_a_tie() {
    let seen = results(Explorer::new(), || {
        let start = Instant::now();
        let late = block_on(timeout(SECOND, pending::<()>())).is_err();
        (
            late,
            block_on(timeout(SECOND, sleep(SECOND))).is_ok(),
            start.elapsed(),
        )
    });
    assert_eq!(seen, [(true, true, 2 * SECOND)]);
}

#[test]
fn a_dropped_sleep_does_not_move_the_clock() {
    let failure = failure_of(Explorer::new().run(|| {
        block_on(async {
            timeout(SECOND, yield_now()).await.unwrap();
            pending::<()>().await;
        })
    }));
    assert!(
        failure.kind() == FailureKind::Deadlock
            && failure.steps().iter().all(|step| step.time.is_zero())
    );
}

#[test]
fn a_timer_can_call_a_waker_that_takes_a_lock() {
    struct Relay(Mutex<Waker>);
    impl Wake for Relay {
        fn wake(self: Arc<Self>) {
            self.0.lock().unwrap().wake_by_ref();
        }
    }
    let outcome = Explorer::new().run(|| {
        let mut nap = sleep(SECOND);
        block_on(poll_fn(|context| -> Poll<()> {
            let relay = Waker::from(Arc::new(Relay(Mutex::new(context.waker().clone()))));
            Pin::new(&mut nap).poll(&mut Context::from_waker(&relay))
        }));
    });
    assert_verdict(&outcome, Verdict::Proved);
}

#[test]
fn a_future_can_be_dropped_at_each_of_its_awaits() {
    let seen = results(Explorer::new(), || {
        let (mut stage, start) = (0, Instant::now());
        let finished = block_on(drop_at_any_await(async {
            for _ in 0..2 {
                stage += 1;
                sleep(SECOND).await;
            }
        }));
        (stage, start.elapsed().as_secs(), finished.is_some())
    });
    assert_eq!(
        seen,
        [
            (0, 0, false),
            (1, 0, false),
            (1, 1, false),
            (2, 1, false),
            (2, 2, false),
            (2, 2, true)
        ]
    );
}

#[test]
fn a_task_that_is_neither_finished_nor_aborted_is_a_leak() {
    assert_eq!(
        failure_of(Explorer::new().run(|| drop(spawn(pending::<()>())))).kind(),
        FailureKind::Leak
    );
    assert_verdict(
        &Explorer::new().run(|| spawn(pending::<()>()).abort()),
        Verdict::Proved,
    );
}

/// Every sampler that learns which steps contend finds the failure of `body`, with each of several seeds.
#[track_caller]
fn assert_samplers_find(explorer: fn() -> Explorer, body: fn()) {
    for strategy in [Strategy::Pct, Strategy::Pos, Strategy::Uniform] {
        for seed in 0..10 {
            let outcome = explorer()
                .strategy(strategy)
                .seed(seed)
                .schedules(500)
                .run(body);
            assert_eq!(
                outcome.verdict(),
                Verdict::Failed,
                "{strategy:?}, seed {seed}"
            );
        }
    }
}

#[test]
fn samplers_let_a_task_get_under_way_before_it_is_aborted() {
    assert_samplers_find(
        || Explorer::new().seams_only(true),
        || {
            let halfway = Arc::new(Mutex::new(false));
            let flag = halfway.clone();
            let task = spawn(async move {
                *flag.lock().unwrap() = true;
                yield_now().await;
                *flag.lock().unwrap() = false;
            });
            task.abort();
            _ = block_on(task);
            assert!(!*halfway.lock().unwrap());
        },
    );
}

#[test]
fn samplers_find_a_race_on_unseen_state_across_an_await() {
    assert_samplers_find(Explorer::new, || {
        let total = std::rc::Rc::new(std::cell::Cell::new(0));
        let add = || {
            let total = total.clone();
            spawn(async move {
                let seen = total.get();
                yield_now().await;
                total.set(seen + 1);
            })
        };
        let (first, second) = (add(), add());
        block_on(async { (first.await.unwrap(), second.await.unwrap()) });
        assert_eq!(total.get(), 2);
    });
}
