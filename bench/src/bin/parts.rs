//! The parts of the engine, one at a time: primitives, strategies, timers and shrinking.

use std::time::Duration;

use bench::measure::{briefly_per_second, cpu_seconds, geometric_mean};
use bench::programs::on_racelaw::crew::together;
use bench::programs::{SizedProgram, on_racelaw, on_shuttle};
use bench::sampling::{sample, sample_on_shuttle, shuttle_runner, walk};
use bench::table::{at_least, at_most, figure, heading, row, span, times, whole};
use racelaw::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use racelaw::sync::{Condvar, Mutex};
use racelaw::{Explorer, Strategy, task, thread, time};
use shuttle::scheduler::{PctScheduler, RandomScheduler, Scheduler, UrwRandomScheduler};

/// The least ratios to shuttle: the mean, and that of any one primitive.
const TARGETS: (f64, f64) = if cfg!(debug_assertions) {
    (3.0, 3.0)
} else {
    (5.0, 3.0)
};

fn main() {
    primitives(
        "std's",
        on_racelaw::primitives::ALL,
        on_shuttle::primitives::ALL,
    );
    primitives(
        "tokio's",
        on_racelaw::tokio_primitives::ALL,
        on_shuttle::tokio_primitives::ALL,
    );
    timers();
    if !cfg!(debug_assertions) {
        strategies();
        shrinking();
    }
}

fn primitives(whose: &str, ours: &[SizedProgram], theirs: &[SizedProgram]) {
    heading(
        &format!("Each of {whose} primitives: one schedule of a random walk"),
        &[
            "Primitive",
            "shuttle",
            "racelaw",
            "Ratio",
            "shuttle, size 10",
            "racelaw, size 10",
            "Ratio",
        ],
    );
    let (mut ratios, mut growth) = (Vec::new(), 0.0);
    for (&(name, ours), &(_, theirs)) in ours.iter().zip(theirs) {
        let mut cells = vec![name.to_owned()];
        let [usual, large] = [1, 10].map(|size| {
            let peer = briefly_per_second(|count| {
                let scheduler = RandomScheduler::new_from_seed(0, count as usize);
                assert_eq!(
                    shuttle_runner(scheduler).run(move || theirs(size)) as u64,
                    count
                );
            });
            let rate = briefly_per_second(|count| sample(walk(), count, move || ours(size)));
            cells.extend([span(1.0 / peer), span(1.0 / rate), times(rate / peer)]);
            ratios.push(rate / peer);
            rate
        });
        growth = f64::max(growth, usual / large);
        row(&[&cells.join(" | ")]);
    }
    at_least("The geometric mean", geometric_mean(&ratios), TARGETS.0);
    at_least(
        "The worst",
        ratios.into_iter().fold(f64::MAX, f64::min),
        TARGETS.1,
    );
    at_most("The worst growth at ten times the size", growth, 12.0);
}

fn strategies() {
    fn rate_of<S: Scheduler + 'static>(scheduler: fn(usize) -> S) -> f64 {
        briefly_per_second(|count| {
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
        let rate = briefly_per_second(|count| {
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
    fn each_turn(tasks: usize, wait: Wait) {
        together(tasks, (), move |(), task| {
            (0..50).for_each(|_| wait(Duration::from_secs(task as u64 + 1)))
        });
    }
    heading(
        "Timers: one wait, of 50 that each task makes",
        &["Wait", "4 tasks", "40 tasks"],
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
        let [few, many] = [4, 40].map(|tasks| {
            let rate =
                briefly_per_second(|count| sample(walk(), count, move || each_turn(tasks, wait)));
            span(1.0 / (50.0 * tasks as f64 * rate))
        });
        row(&[name, &few, &many]);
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
