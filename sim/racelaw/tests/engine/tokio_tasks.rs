//! tokio's tasks, timers and macros.

use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use racelaw::tokio::sync::{mpsc, oneshot};
use racelaw::tokio::task::{self, JoinSet};
use racelaw::tokio::time::{self, Instant, MissedTickBehavior};
use racelaw::{Explorer, Verdict, tokio};

use crate::bodies::*;
use crate::tokio_sync::outcomes;

#[test]
fn select_takes_any_ready_branch_unless_it_is_biased() {
    let taken = outcomes(|| async {
        let fair = tokio::select! {
            () = async {} => 0,
            () = async {}, if false => 1,
            () = async {} => { 2 }
            else => 3,
        };
        let biased = tokio::select! { biased; () = async {} => 0, () = async {} => 1 };
        (fair, biased)
    });
    assert_eq!(taken, [(0, 0), (2, 0)]);
}

#[test]
fn a_join_set_gives_results_in_the_order_that_tasks_end() {
    let orders = outcomes(|| async {
        JoinSet::from_iter([0, 1].map(|n| async move { n }))
            .join_all()
            .await
    });
    assert_eq!(orders, [[0, 1], [1, 0]]);
    tokio_check(|| async {
        let mut set = JoinSet::new();
        for delay in [2, 1] {
            set.spawn(async move {
                time::sleep(Duration::from_secs(delay)).await;
                delay
            });
        }
        assert!(set.try_join_next().is_none());
        time::sleep(Duration::from_secs(3)).await;
        assert_eq!(set.join_all().await, [1, 2]);
    });
}

#[track_caller]
fn tokio_check<F: Future<Output = ()> + 'static>(body: fn() -> F) {
    Explorer::new()
        .schedules(500)
        .check(move || tokio::block_on(body()));
}

#[test]
fn dropping_a_join_set_aborts_its_tasks() {
    let ends = outcomes(|| async {
        let (mut set, (sender, receiver)) = (JoinSet::new(), oneshot::channel::<()>());
        set.spawn(async move {
            std::future::pending::<()>().await;
            drop(sender);
        });
        drop(set);
        receiver.await.is_err()
    });
    assert_eq!(ends, [true]);
}

#[test]
fn blocking_work_talks_to_async_code() {
    let got = outcomes(|| async {
        let (sender, mut receiver) = mpsc::channel(1);
        task::spawn_blocking(move || (0..2).try_for_each(|n| sender.blocking_send(n)));
        (receiver.recv().await, receiver.recv().await)
    });
    assert_eq!(got, [(Some(0), Some(1))]);
}

#[test]
fn a_task_local_stays_with_its_task_across_a_preemption() {
    tokio::task_local!(static USER: u8);
    let seen = outcomes(|| async {
        let read = || async {
            racelaw::thread::yield_now();
            USER.get()
        };
        let other = tokio::spawn(USER.scope(1, read()));
        (
            USER.scope(2, read()).await,
            other.await.unwrap(),
            USER.try_with(|_| ()).is_ok(),
        )
    });
    assert_eq!(seen, [(2, 1, false)]);
}

#[test]
fn an_interval_treats_missed_ticks_as_it_is_told() {
    tokio_check(|| async {
        use MissedTickBehavior::*;
        for (behavior, expected) in [
            (Burst, [25, 25, 30]),
            (Delay, [25, 35, 45]),
            (Skip, [25, 30, 40]),
        ] {
            let (start, mut ticks) = (Instant::now(), time::interval(Duration::from_secs(10)));
            ticks.set_missed_tick_behavior(behavior);
            ticks.tick().await;
            time::sleep(Duration::from_secs(25)).await;
            for seconds in expected {
                ticks.tick().await;
                assert_eq!(start.elapsed().as_secs(), seconds);
            }
        }
    });
}

#[test]
fn background_tasks_end_with_the_runtime_and_are_no_leak() {
    let outcome = Explorer::new().run(|| {
        tokio::block_on(async {
            tokio::spawn(async { tokio::spawn(time::sleep(Duration::from_secs(60))).await });
        });
    });
    assert_verdict(&outcome, Verdict::Proved);
}

#[test]
fn the_runtime_has_dropped_its_tasks_and_let_blocking_work_finish_when_it_ends() {
    let outcome = Explorer::new().run(|| {
        let (held, watcher) = racelaw::sync::mpsc::channel::<()>();
        tokio::block_on(async move {
            let other = held.clone();
            tokio::spawn(async {
                tokio::spawn(async { (std::future::pending::<()>().await, held) });
            });
            task::spawn_blocking(|| (racelaw::thread::sleep(Duration::from_secs(1)), drop(other)));
        });
        assert_eq!(
            watcher.try_recv(),
            Err(std::sync::mpsc::TryRecvError::Disconnected)
        );
    });
    assert_verdict(&outcome, Verdict::Proved);
}

#[test]
fn code_that_reaches_for_the_real_runtime_is_told_what_to_use() {
    let advice = |body: fn()| failure_of(Explorer::new().run(body)).to_string();
    let text = advice(|| drop(::tokio::spawn(async {})));
    assert!(
        text.contains("`racelaw::tokio`") && text.contains("`racelaw::net`"),
        "{text}"
    );
    let text = advice(|| {
        let real = tokio::runtime::Builder::new_current_thread()
            .build()
            .unwrap();
        real.block_on(async { drop(tokio::spawn(async {})) });
    });
    assert!(text.contains("`racelaw::tokio::block_on`"), "{text}");
}

#[test]
fn a_task_local_is_set_while_its_future_is_dropped() {
    tokio::task_local!(static USER: u8);
    struct Farewell(mpsc::UnboundedSender<Option<u8>>);
    impl Drop for Farewell {
        fn drop(&mut self) {
            self.0.send(USER.try_with(|user| *user).ok()).unwrap();
        }
    }
    let seen = outcomes(|| async {
        let (sender, mut receiver) = mpsc::unbounded_channel();
        let farewell = Farewell(sender);
        let work = async { (std::future::pending::<()>().await, farewell) };
        tokio::spawn(USER.scope(1, work)).abort();
        receiver.recv().await
    });
    assert_eq!(seen, [Some(Some(1))]);
}

#[test]
fn blocking_in_async_code_panics_as_it_does_on_a_real_runtime() {
    fn block() {
        drop(tokio::sync::Mutex::new(()).blocking_lock());
    }
    let bodies: [fn(); 3] = [
        || tokio::block_on(async { block() }),
        || tokio::block_on(async { tokio::spawn(async { block() }).await.unwrap() }),
        || tokio::block_on(async { tokio::block_on(async {}) }),
    ];
    for body in bodies {
        let text = failure_of(Explorer::new().run(body)).to_string();
        assert!(text.contains("from within a runtime"), "{text}");
        assert!(std::panic::catch_unwind(body).is_err());
    }
    racelaw::check(|| {
        tokio::block_on(async {
            task::block_in_place(block);
            task::spawn_blocking(block).await.unwrap();
        });
        block();
    });
}

#[test]
fn moving_a_deadline_does_not_wake_the_task_that_waits_for_it() {
    let polls = results(Explorer::new(), || {
        let (start, mut polls) = (Instant::now(), 0);
        let mut idle = std::pin::pin!(time::sleep(Duration::from_secs(1)));
        tokio::block_on(std::future::poll_fn(|context| {
            polls += 1;
            let progress = idle.as_mut().poll(context);
            idle.as_mut().reset(start + Duration::from_secs(5));
            progress
        }));
        (polls, start.elapsed().as_secs())
    });
    assert_eq!(polls, [(2, 5)]);
}

#[test]
fn trying_a_join_set_keeps_the_waker_of_its_last_poll() {
    let ends = outcomes(|| async {
        let mut set = JoinSet::new();
        set.spawn(time::sleep(Duration::from_millis(20)));
        let next = std::future::poll_fn(|context| match set.poll_join_next(context) {
            Poll::Pending => set.try_join_next().map_or(Poll::Pending, Poll::Ready),
            Poll::Ready(result) => Poll::Ready(result.unwrap()),
        });
        next.await.is_ok()
    });
    assert_eq!(ends, [true]);
}

#[test]
fn timers_due_at_one_instant_call_a_combinators_wakers_in_every_order() {
    struct Branch(u8, Arc<Mutex<Vec<u8>>>);
    impl Wake for Branch {
        fn wake(self: Arc<Self>) {
            self.1.lock().unwrap().push(self.0);
        }
    }
    let orders = results(Explorer::new().seams_only(true), || {
        let woken = Arc::new(Mutex::default());
        let _sleeps = [0, 1].map(|branch| {
            let waker = Waker::from(Arc::new(Branch(branch, woken.clone())));
            let mut sleep = Box::pin(time::sleep(Duration::from_secs(1)));
            let _ = sleep.as_mut().poll(&mut Context::from_waker(&waker));
            sleep
        });
        racelaw::thread::sleep(Duration::from_secs(2));
        woken.lock().unwrap().clone()
    });
    assert_eq!(orders, [[0, 1], [1, 0]]);
}
