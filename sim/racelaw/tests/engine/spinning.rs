//! Loops that wait.

use std::time::Duration;

use racelaw::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use racelaw::sync::{Mutex, RwLock, mpsc};
use racelaw::{Explorer, FailureKind, Replay, Strategy, Verdict, thread};

use crate::bodies::*;

fn wait_for_flag(pause: fn(), before_setting: fn()) {
    let flag = AtomicBool::new(false);
    in_parallel(2, |index| {
        if index == 0 {
            while !flag.load(SeqCst) {
                pause();
            }
        } else {
            before_setting();
            flag.store(true, SeqCst);
        }
    });
}

#[test]
fn a_spin_loop_ends_under_every_strategy_with_or_without_a_yield() {
    for pause in [thread::yield_now as fn(), std::hint::spin_loop] {
        for before in [(|| ()) as fn(), || thread::sleep(Duration::from_secs(1))] {
            assert_verdict(
                &exhaustive().run(move || wait_for_flag(pause, before)),
                Verdict::Proved,
            );
            for strategy in [
                Strategy::Auto,
                Strategy::Random,
                Strategy::Pct,
                Strategy::Pos,
                Strategy::Uniform,
            ] {
                let outcome = Explorer::new()
                    .strategy(strategy)
                    .schedules(80)
                    .run(move || wait_for_flag(pause, before));
                assert!(
                    matches!(outcome.verdict(), Verdict::Sampled | Verdict::Proved),
                    "{strategy:?}: {outcome}"
                );
            }
        }
    }
}

#[test]
fn a_spin_lock_is_proved_and_a_broken_one_is_caught() {
    let with_lock = |acquire: fn(&AtomicBool)| {
        move || {
            let (locked, inside) = (AtomicBool::new(false), AtomicUsize::new(0));
            in_parallel(3, |_| {
                acquire(&locked);
                assert_eq!(inside.fetch_add(1, SeqCst), 0);
                inside.fetch_sub(1, SeqCst);
                locked.store(false, SeqCst);
            });
        }
    };
    assert_verdict(
        &exhaustive().run(with_lock(|locked| while locked.swap(true, SeqCst) {})),
        Verdict::Proved,
    );
    failure_of(exhaustive().run(with_lock(|locked| {
        while locked.load(SeqCst) {}
        locked.store(true, SeqCst);
    })));
}

#[test]
fn polling_a_lock_or_a_channel_is_proved() {
    let outcome = exhaustive().run(|| {
        let (ready, (sender, receiver)) = (Mutex::new(false), mpsc::channel());
        thread::scope(|scope| {
            scope.spawn(|| {
                *ready.lock().unwrap() = true;
                sender.send(()).unwrap();
            });
            while !*ready.lock().unwrap() {
                thread::yield_now();
            }
            while receiver.try_recv().is_err() {}
        });
    });
    assert_verdict(&outcome, Verdict::Proved);
}

#[test]
fn polling_an_rwlock_is_proved() {
    let looks: [fn(&RwLock<bool>) -> bool; 2] =
        [|lock| *lock.read().unwrap(), |lock| *lock.write().unwrap()];
    for look in looks {
        let outcome = exhaustive().run(move || {
            let ready = RwLock::new(false);
            in_parallel(2, |index| match index {
                0 => while !look(&ready) {},
                _ => *ready.write().unwrap() = true,
            });
        });
        assert_verdict(&outcome, Verdict::Proved);
    }
}

#[test]
fn a_loop_that_gives_up_is_followed_to_its_end() {
    let seen = results(Explorer::new(), || {
        let flag = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| flag.store(true, SeqCst));
            (0..50).position(|_| flag.load(SeqCst))
        })
    });
    assert_eq!(seen.len(), 51);
}

#[test]
fn a_loop_that_works_until_told_to_stop_is_sampled_and_no_livelock() {
    let body = || {
        let (stop, work) = (AtomicBool::new(false), AtomicUsize::new(0));
        in_parallel(2, |index| match index {
            0 => {
                while !stop.load(SeqCst) {
                    work.fetch_add(1, SeqCst);
                }
            }
            _ => stop.store(true, SeqCst),
        });
    };
    assert_verdict(&Explorer::new().schedules(600).run(body), Verdict::Sampled);
    assert_verdict(&exhaustive().run(body), Verdict::Inconclusive);
}

#[test]
fn a_loop_on_state_that_the_engine_cannot_see_is_never_proved() {
    let outcome = exhaustive().run(|| {
        let flag = std::sync::atomic::AtomicBool::new(false);
        in_parallel(2, |index| match index {
            0 => {
                while !flag.load(SeqCst) {
                    thread::yield_now()
                }
            }
            _ => flag.store(true, SeqCst),
        });
    });
    assert_verdict(&outcome, Verdict::Sampled);
}

#[test]
fn a_true_livelock_is_reported_as_one_and_replays() {
    let body = || {
        let never = AtomicBool::new(false);
        in_parallel(2, |_| {
            while !never.load(SeqCst) {
                thread::yield_now()
            }
        });
    };
    for strategy in [Strategy::Auto, Strategy::Exhaustive] {
        let explorer = Explorer::new().strategy(strategy).max_steps(20_000);
        let failure = failure_of(explorer.run(body));
        assert_eq!(failure.kind(), FailureKind::Livelock);
        assert!(
            matches!(explorer.replay(failure.token(), body), Replay::Reproduced(again) if again == failure)
        );
    }
}

fn sees_flag_within(tries: usize) -> bool {
    let flag = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| flag.store(true, SeqCst));
        (0..tries).any(|_| flag.load(SeqCst))
    })
}

#[test]
fn a_loop_that_gives_up_is_not_taken_for_an_endless_one_on_the_same_line() {
    for (explorer, tries) in [(exhaustive(), 5), (Explorer::new(), 5_000)] {
        failure_of(explorer.shrinks(false).run(move || {
            sees_flag_within(usize::MAX);
            assert!(sees_flag_within(tries));
        }));
    }
    let harmless = exhaustive().run(|| _ = (sees_flag_within(usize::MAX), sees_flag_within(5)));
    assert_verdict(&harmless, Verdict::Sampled);
}

#[test]
fn a_loop_that_gives_up_is_not_taken_for_an_endless_one_on_the_same_flag() {
    let sees = |flag: &AtomicBool, tries| assert!((0..tries).any(|_| flag.load(SeqCst)));
    let called_again = move || {
        let (flag, was_reset) = (AtomicBool::new(false), AtomicBool::new(false));
        in_parallel(2, |index| match index {
            0 => {
                sees(&flag, usize::MAX);
                while !was_reset.load(SeqCst) {}
                sees(&flag, 5_000);
            }
            _ => {
                flag.store(true, SeqCst);
                thread::sleep(Duration::from_secs(1));
                flag.store(false, SeqCst);
                was_reset.store(true, SeqCst);
                flag.store(true, SeqCst);
            }
        });
    };
    failure_of(exhaustive().shrinks(false).run(called_again));

    let with_a_limit_that_races = move || {
        let (flag, tries) = (AtomicBool::new(false), AtomicUsize::new(usize::MAX));
        in_parallel(2, |index| match index {
            0 => sees(&flag, tries.load(SeqCst)),
            _ => (tries.store(5_000, SeqCst), flag.store(true, SeqCst)).1,
        });
    };
    failure_of(exhaustive().shrinks(false).run(with_a_limit_that_races));
}

/// Each of two tasks offers a limit in the same way, and the race between them decides which is taken.
#[test]
fn a_loop_is_followed_to_its_end_however_its_limit_reaches_it() {
    fn limit(task: usize, bounded: usize) -> usize {
        if task == bounded { 5_000 } else { usize::MAX }
    }
    fn in_a_lock(bounded: usize) -> usize {
        let shared = Mutex::new(0);
        in_parallel(2, |task| *shared.lock().unwrap() = limit(task, bounded));
        *shared.lock().unwrap()
    }
    fn in_a_message(bounded: usize) -> usize {
        let (sender, receiver) = mpsc::channel();
        in_parallel(2, |task| sender.send(limit(task, bounded)).unwrap());
        receiver.recv().unwrap()
    }
    fn in_a_result(bounded: usize) -> usize {
        let racer = move || {
            let shared = AtomicUsize::new(0);
            in_parallel(2, |task| shared.store(limit(task, bounded), SeqCst));
            shared.load(SeqCst)
        };
        thread::spawn(racer).join().unwrap()
    }
    for way in [in_a_lock, in_a_message, in_a_result] {
        for (bounded, looker) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let body = move || {
                let (tries, flag) = (way(bounded), AtomicBool::new(false));
                in_parallel(2, |task| match task == looker {
                    true => assert!((0..tries).any(|_| flag.load(SeqCst))),
                    false => flag.store(true, SeqCst),
                });
            };
            let outcome = exhaustive().shrinks(false).run(body);
            assert_ne!(outcome.verdict(), Verdict::Proved, "{outcome}");
        }
    }
}

#[test]
fn a_low_step_limit_makes_no_wait_of_a_loop_that_ends_within_it() {
    let explorer = exhaustive().max_steps(10_000).shrinks(false);
    failure_of(explorer.run(|| assert!(sees_flag_within(6_000))));
}

#[test]
fn a_wait_is_no_livelock_under_a_low_step_limit() {
    for before in [(|| ()) as fn(), || thread::sleep(Duration::from_secs(1))] {
        let explorer = Explorer::new().max_steps(1_000).schedules(500);
        let outcome = explorer.run(move || wait_for_flag(std::hint::spin_loop, before));
        assert!(outcome.failure().is_none(), "{outcome}");
    }
}

#[test]
fn a_wait_is_no_livelock_beside_thousands_of_sleepers() {
    let explorer = Explorer::new().strategy(Strategy::Random).schedules(2);
    let outcome = explorer.run(|| {
        in_parallel(4_000, |index| match index {
            0 => wait_for_flag(thread::yield_now, || thread::sleep(Duration::from_secs(1))),
            _ => thread::sleep(Duration::from_secs(2)),
        });
    });
    assert_verdict(&outcome, Verdict::Sampled);
}

#[test]
fn a_loop_that_works_until_a_sleeper_stops_it_is_no_livelock_and_is_slow_only_once() {
    let rounds = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let sink = rounds.clone();
    let explorer = Explorer::new().max_steps(40_000).schedules(40).jobs(1);
    let outcome = explorer.run(move || {
        let (stop, work) = (AtomicBool::new(false), AtomicUsize::new(0));
        in_parallel(2, |index| match index {
            0 => {
                while !stop.load(SeqCst) {
                    work.fetch_add(1, SeqCst);
                }
            }
            _ => {
                (0..3).for_each(|_| thread::sleep(Duration::from_millis(10)));
                stop.store(true, SeqCst);
            }
        });
        sink.lock().unwrap().push(work.into_inner());
    });
    assert_verdict(&outcome, Verdict::Sampled);
    let rounds = rounds.lock().unwrap();
    // The first sample is one of the long ones, and the attempt at a proof the other.
    assert_eq!(
        rounds.iter().filter(|&&rounds| rounds > 10_000).count(),
        2,
        "{rounds:?}"
    );
}

#[test]
fn long_work_that_ends_keeps_the_clock_still() {
    let outcome = Explorer::new()
        .strategy(Strategy::Random)
        .schedules(3)
        .run(|| {
            let (done, when_done) = mpsc::channel();
            thread::spawn(move || {
                let work = AtomicUsize::new(0);
                (0..200_000).for_each(|_| _ = work.fetch_add(1, SeqCst));
                done.send(())
            });
            when_done.recv_timeout(Duration::from_millis(1)).unwrap();
        });
    assert_verdict(&outcome, Verdict::Sampled);
}
