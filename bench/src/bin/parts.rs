//! The parts of the engine, one at a time: primitives, strategies, timers and shrinking.

use std::time::Duration;

use bench::measure::{cpu_seconds, geometric_mean, per_second};
use bench::programs::on_racelaw::crew::together;
use bench::programs::{on_racelaw, on_shuttle};
use bench::sampling::{compare_rates, sample, sample_on_shuttle, walk};
use bench::table::{at_least, figure, heading, row, span, times, whole};
use racelaw::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use racelaw::sync::{Condvar, Mutex};
use racelaw::{Explorer, Strategy, task, thread, time};
use shuttle::scheduler::{PctScheduler, RandomScheduler, Scheduler, UrwRandomScheduler};

fn main() {
    let ratios = compare_rates(
        "Each primitive: schedules a second",
        on_racelaw::primitives::ALL,
        on_shuttle::primitives::ALL,
    );
    at_least("`Random` against shuttle", geometric_mean(&ratios), 5.0);
    at_least(
        "The worst primitive",
        ratios.into_iter().fold(f64::MAX, f64::min),
        3.0,
    );
    strategies();
    timers();
    shrinking();
}

fn strategies() {
    fn rate_of<S: Scheduler + 'static>(scheduler: fn(usize) -> S) -> f64 {
        per_second(|count| {
            sample_on_shuttle(scheduler(count as usize), count, || {
                on_shuttle::threaded::counter(4, 25)
            })
        })
    }
    let random = (
        "random",
        rate_of(|count| RandomScheduler::new_from_seed(0, count)),
    );
    let pct = (
        "PCT",
        rate_of(|count| PctScheduler::new_from_seed(0, 3, count)),
    );
    let urw = (
        "URW",
        rate_of(|count| UrwRandomScheduler::new_from_seed(0, count)),
    );

    heading(
        "Each strategy: schedules a second of 4 tasks at one lock",
        &[
            "Strategy",
            "racelaw",
            "Nearest in shuttle",
            "shuttle",
            "Ratio",
        ],
    );
    for (strategy, (nearest, peer)) in [
        (Strategy::Random, random),
        (Strategy::Pct, pct),
        (Strategy::Pos, random),
        (Strategy::Uniform, urw),
        (Strategy::Auto, urw),
    ] {
        let rate = per_second(|count| {
            sample(walk().strategy(strategy), count, || {
                on_racelaw::threaded::counter(4, 25)
            })
        });
        row(&[
            &format!("`{strategy:?}`"),
            &figure(rate),
            nearest,
            &figure(peer),
            &times(rate / peer),
        ]);
    }
}

/// shuttle has no clock, so the floor is a step that sets no timer.
fn timers() {
    type Wait = fn(Duration);
    fn each_turn(wait: Wait) {
        together(4, (), move |(), task| {
            (0..50).for_each(|_| wait(Duration::from_secs(task as u64 + 1)))
        });
    }
    heading(
        "Timers: 4 tasks that wait 50 times each",
        &["Wait", "Time for one"],
    );
    let waits: [(&str, Wait); 5] = [
        ("`thread::yield_now`, the floor", |_| thread::yield_now()),
        ("`thread::sleep`", thread::sleep),
        ("`Condvar::wait_timeout`", |limit| {
            let (lock, never) = (Mutex::new(()), Condvar::new());
            assert!(
                never
                    .wait_timeout(lock.lock().unwrap(), limit)
                    .unwrap()
                    .1
                    .timed_out()
            );
        }),
        ("`time::sleep`", |span| task::block_on(time::sleep(span))),
        ("`time::timeout`", |limit| {
            assert!(task::block_on(time::timeout(limit, std::future::pending::<()>())).is_err());
        }),
    ];
    for (name, wait) in waits {
        let rate = per_second(|count| sample(walk(), count, move || each_turn(wait)));
        row(&[name, &span(1.0 / (200.0 * rate))]);
    }
}

/// The time is that of the whole search. A random walk fails at once here, with thousands of preemptions.
fn shrinking() {
    heading(
        "Shrinking a lost update",
        &["Steps", "Runs to fail", "Preemptions left", "Time"],
    );
    for steps in [1_000, 10_000, 100_000] {
        let (outcome, seconds) = cpu_seconds(|| {
            Explorer::new()
                .strategy(Strategy::Random)
                .jobs(1)
                .run(move || {
                    let total = together(4, AtomicUsize::new(0), move |total, _| {
                        (0..steps / 8).for_each(|_| total.store(total.load(SeqCst) + 1, SeqCst));
                    });
                    assert!(total.load(SeqCst) == steps / 2, "an update was lost");
                })
        });
        let preemptions = outcome.failure().expect("an update is lost").preemptions();
        row(&[
            &whole(steps as u64),
            &whole(outcome.schedules()),
            &whole(preemptions as u64),
            &span(seconds),
        ]);
    }
}
