//! Strategies, verdicts and shrinking.

use std::collections::HashSet;

use std::sync::atomic as real;

use racelaw::seams::Entropy;
use racelaw::sync::atomic::{AtomicBool, AtomicUsize, Ordering::*};
use racelaw::sync::{Mutex, mpsc};
use racelaw::{
    Explorer, Mark, Replay, Sim, Strategy, Verdict, choose, count, fault, sometimes, thread,
};

use crate::bodies::*;

const SAMPLERS: [Strategy; 4] = [
    Strategy::Random,
    Strategy::Pct,
    Strategy::Pos,
    Strategy::Uniform,
];

#[test]
fn every_strategy_finds_a_lost_update_and_shrinks_it_to_one_preemption() {
    for strategy in SAMPLERS
        .into_iter()
        .chain([Strategy::Auto, Strategy::Exhaustive])
    {
        for seed in 0..10 {
            let failure = failure_of(
                Explorer::new()
                    .strategy(strategy)
                    .seed(seed)
                    .run(lost_update),
            );
            assert_eq!(
                failure.preemptions(),
                1,
                "{strategy:?}, seed {seed}:\n{failure}"
            );
        }
    }
}

#[test]
fn sampling_never_claims_a_proof_and_counts_the_orders_that_it_saw() {
    for strategy in SAMPLERS {
        let outcome = Explorer::new()
            .strategy(strategy)
            .schedules(500)
            .run(|| take_turns(2, 2));
        assert_verdict(&outcome, Verdict::Sampled);
        let orders = outcome.orders().unwrap();
        assert_eq!(
            (outcome.schedules(), orders.distinct, orders.still_finding),
            (500, 6, false),
            "{strategy:?}"
        );
    }
}

#[test]
fn the_default_proves_what_fits_its_budget_and_samples_the_rest() {
    assert_verdict(&Explorer::new().run(atomic_increments), Verdict::Proved);
    assert_verdict(&Explorer::new().run(|| take_turns(7, 1)), Verdict::Proved);
    let large = Explorer::new().schedules(3000).run(|| take_turns(5, 5));
    assert_verdict(&large, Verdict::Sampled);
    assert_eq!(large.schedules(), 3000);
    assert!(large.orders().unwrap().still_finding);
}

#[test]
fn a_proof_that_was_asked_for_and_cut_short_is_inconclusive() {
    let outcome = exhaustive().schedules(89).run(|| take_turns(3, 2));
    assert_verdict(&outcome, Verdict::Inconclusive);
    assert!(outcome.reason().unwrap().contains("budget of 89"));
    assert_verdict(
        &exhaustive().schedules(90).run(|| take_turns(3, 2)),
        Verdict::Proved,
    );
}

#[test]
fn no_budget_is_ever_exceeded_and_none_at_all_is_inconclusive() {
    for strategy in [Strategy::Auto, Strategy::Random, Strategy::Exhaustive] {
        for budget in [0, 1, 2, 3, 64, 65, 300] {
            let outcome = Explorer::new()
                .strategy(strategy)
                .schedules(budget)
                .run(|| take_turns(4, 3));
            assert_eq!(outcome.schedules(), budget);
            assert_eq!(
                outcome.verdict() == Verdict::Inconclusive,
                budget == 0 || strategy == Strategy::Exhaustive
            );
        }
    }
}

#[test]
fn the_result_does_not_depend_on_the_number_of_jobs() {
    let rare = || {
        take_turns(3, 3);
        assert_ne!(choose(900), 7);
    };
    for strategy in [Strategy::Auto, Strategy::Random] {
        for body in [rare as fn(), || take_turns(4, 4)] {
            let search = |jobs| {
                Explorer::new()
                    .strategy(strategy)
                    .seed(3)
                    .schedules(5000)
                    .jobs(jobs)
                    .run(body)
                    .to_string()
            };
            assert_eq!(search(1), search(5));
        }
    }
}

#[test]
fn a_weak_ordering_is_sampled_only_if_tasks_share_it() {
    let shared = || {
        let hits = AtomicUsize::new(0);
        in_parallel(2, |_| _ = hits.fetch_add(1, Relaxed));
    };
    for outcome in [Explorer::new().run(shared), exhaustive().run(shared)] {
        assert_verdict(&outcome, Verdict::Sampled);
        assert!(outcome.reason().unwrap().contains("\"hits\""), "{outcome}");
    }
    assert_verdict(
        &exhaustive()
            .seams_only(true)
            .run(|| in_parallel(2, |_| AtomicUsize::new(0).store(1, Relaxed))),
        Verdict::Proved,
    );
}

#[test]
fn a_race_on_std_atomics_across_a_yield_is_found_by_default() {
    failure_of(Explorer::new().run(|| {
        let counter = real::AtomicUsize::new(0);
        in_parallel(2, |_| {
            let seen = counter.load(SeqCst);
            thread::yield_now();
            counter.store(seen + 1, SeqCst);
        });
        assert_eq!(counter.into_inner(), 2);
    }));
}

#[test]
fn a_race_behind_a_std_mutex_is_found_by_sampling_first() {
    failure_of(Explorer::new().run(|| {
        let order = std::sync::Mutex::new(Vec::new());
        in_parallel(2, |index| order.lock().unwrap().push(index));
        assert_eq!(order.into_inner().unwrap(), [0, 1]);
    }));
}

#[test]
fn a_body_that_is_not_deterministic_is_inconclusive_and_the_step_is_named() {
    for strategy in [Strategy::Auto, Strategy::Random, Strategy::Exhaustive] {
        let runs = real::AtomicUsize::new(0);
        let outcome = Explorer::new().strategy(strategy).run(move || {
            let flag = AtomicBool::new(false);
            flag.store(true, SeqCst);
            if runs.fetch_add(1, SeqCst).is_multiple_of(2) {
                flag.store(false, SeqCst)
            } else {
                _ = flag.load(SeqCst)
            }
        });
        assert_verdict(&outcome, Verdict::Inconclusive);
        assert!(
            outcome
                .reason()
                .unwrap()
                .contains("not deterministic: under one schedule, step 3"),
            "{outcome}"
        );
    }
}

#[test]
fn a_body_that_follows_hash_order_is_inconclusive() {
    let outcome = Explorer::new().run(|| {
        let cell = AtomicUsize::new(0);
        for number in (0..16).collect::<HashSet<usize>>() {
            if number % 2 == 0 {
                cell.store(number, SeqCst)
            } else {
                _ = cell.load(SeqCst)
            }
        }
    });
    assert_verdict(&outcome, Verdict::Inconclusive);
}

#[test]
fn a_failure_that_does_not_repeat_is_inconclusive_and_quoted() {
    let first = real::AtomicBool::new(true);
    let outcome = Explorer::new().run(move || assert!(!first.swap(false, SeqCst), "only once"));
    assert_verdict(&outcome, Verdict::Inconclusive);
    assert!(outcome.reason().unwrap().contains("only once"));
}

#[test]
fn a_situation_that_never_happens_is_inconclusive() {
    let outcome = Explorer::new().run(|| {
        let way = choose(3);
        sometimes("the last way", way == 2);
        sometimes("a fourth way", way == 3);
        count("way", way as u64);
    });
    assert_verdict(&outcome, Verdict::Inconclusive);
    assert_eq!(
        outcome.reason(),
        Some("never happened in any schedule: \"a fourth way\"")
    );
    assert_eq!(
        (outcome.counts()[0].least, outcome.counts()[0].most),
        (0, 2)
    );
}

#[test]
fn a_long_failure_shrinks_to_the_one_preemption_that_matters() {
    let failure = failure_of(Explorer::new().strategy(Strategy::Random).run(|| {
        let (noise, total) = (Mutex::new(0), AtomicUsize::new(0));
        in_parallel(4, |_| {
            for _ in 0..600 {
                *noise.lock().unwrap() += 1;
                total.store(total.load(SeqCst) + 1, SeqCst);
            }
        });
        assert_eq!(total.into_inner(), 2400);
    }));
    assert_eq!(failure.preemptions(), 1);
    assert!(failure.to_string().lines().count() < 30, "{failure}");
    assert!(failure.token().to_string().len() < 90);
}

#[test]
fn a_failure_that_needs_two_preemptions_keeps_both() {
    let failure = failure_of(Explorer::new().run(|| {
        let stage = AtomicUsize::new(0);
        in_parallel(2, |index| match index {
            0 => (1..=3).for_each(|next| stage.store(next, SeqCst)),
            _ => assert_ne!([stage.load(SeqCst), stage.load(SeqCst)], [1, 3]),
        });
    }));
    assert_eq!(failure.preemptions(), 2, "{failure}");
}

#[test]
fn a_failure_of_plain_order_needs_no_preemption() {
    let failure = failure_of(Explorer::new().run(|| {
        let (sender, receiver) = mpsc::channel();
        in_parallel(3, |index| sender.send(index).unwrap());
        assert_ne!(receiver.recv(), Ok(2));
    }));
    assert_eq!(failure.preemptions(), 0, "{failure}");
}

#[test]
fn faults_shrink_to_those_that_matter() {
    let failure = failure_of(Explorer::new().faults(5).run(|| {
        let lost: Vec<_> = (0..30).map(|_| fault("lost packet")).collect();
        assert!(!lost[21]);
    }));
    assert_eq!(
        failure
            .steps()
            .iter()
            .filter(|step| step.mark == Some(Mark::Fault))
            .count(),
        1
    );
    assert_verdict(
        &Explorer::new()
            .seams_only(true)
            .run(|| assert!(!fault("lost packet"))),
        Verdict::Proved,
    );
}

#[test]
fn entropy_follows_the_seed_and_the_token_carries_it() {
    let body = || {
        let mut byte = [0];
        Sim::fill(&mut byte);
        assert!(byte[0] < 250, "drew {}", byte[0]);
    };
    let failure = failure_of(Explorer::new().seed(9).run(body));
    let Replay::Reproduced(again) = Explorer::new().replay(failure.token(), body) else {
        panic!("not reproduced")
    };
    assert_eq!(again, failure);
}

#[test]
fn a_deterministic_body_whose_steps_follow_unseen_state_is_sampled() {
    let body = || {
        let unseen = std::sync::atomic::AtomicBool::new(false);
        let cell = AtomicUsize::new(0);
        in_parallel(2, |index| {
            if index == 0 {
                cell.store(1, SeqCst);
                unseen.store(true, SeqCst);
            } else if unseen.load(SeqCst) {
                drop(Mutex::new(()).lock());
                cell.store(2, SeqCst);
            }
        });
    };
    let outcome = Explorer::new().schedules(1000).run(body);
    assert_verdict(&outcome, Verdict::Sampled);
    assert!(
        outcome.reason().unwrap().contains("cannot see"),
        "{outcome}"
    );
    assert_verdict(&exhaustive().run(body), Verdict::Inconclusive);
}

#[test]
fn a_body_whose_imports_are_still_stds_is_not_proved() {
    let no_steps = || std::thread::scope(|scope| _ = scope.spawn(|| ()));
    let a_lost_update_under_stds_lock = || {
        let total = std::sync::Arc::new(std::sync::Mutex::new(0));
        let add = |total: std::sync::Arc<std::sync::Mutex<u32>>| {
            let seen = *total.lock().unwrap();
            *total.lock().unwrap() = seen + 1;
            seen.to_string()
        };
        let adders = [total.clone(), total.clone()].map(|total| thread::spawn(move || add(total)));
        drop(adders.map(|adder| adder.join().unwrap()));
        assert_eq!(*total.lock().unwrap(), 2);
    };
    for body in [no_steps as fn(), a_lost_update_under_stds_lock] {
        for explorer in [Explorer::new().schedules(20), exhaustive()] {
            let outcome = explorer.run(body);
            assert_verdict(&outcome, Verdict::Inconclusive);
            assert!(
                outcome.reason().unwrap().contains("from racelaw"),
                "{outcome}"
            );
            assert_verdict(&explorer.seams_only(true).run(body), Verdict::Proved);
        }
    }
}

#[test]
fn a_proof_says_that_it_covers_one_draw_and_is_withheld_if_the_steps_depend_on_it() {
    let first_key = || {
        let map: racelaw::collections::HashMap<usize, ()> = (1..4).map(|key| (key, ())).collect();
        map.into_keys().next().unwrap()
    };
    let unused = Explorer::new().run(move || take_turns(2, first_key().min(1)));
    assert!(
        unused
            .to_string()
            .starts_with("proved: all 2 distinct orders of one draw"),
        "{unused}"
    );

    let used = Explorer::new()
        .schedules(600)
        .run(move || take_turns(2, first_key()));
    assert_verdict(&used, Verdict::Sampled);
    assert!(used.reason().unwrap().contains("entropy"), "{used}");
}
