//! Two jobs against one. This is wall time, so it needs two idle cores.

use std::time::Instant;

use bench::measure::{cpu_seconds, geometric_mean};
use bench::programs::on_racelaw::{asynchronous, threaded};
use bench::sampling::sample;
use bench::table::{at_least, heading, row, span, times, whole};
use racelaw::{Explorer, Strategy};

const SEARCHES: [(&str, u64, fn()); 3] = [
    ("one lock, 4 tasks", 50_000, || threaded::counter(4, 25)),
    ("channel, 100 senders", 5_000, || threaded::fan_in(100, 4)),
    ("async, 4 tasks", 50_000, || {
        asynchronous::counter(4, 15, true)
    }),
];

fn main() {
    heading(
        "Two jobs against one",
        &[
            "Search",
            "Schedules",
            "One job",
            "Two jobs",
            "Ratio",
            "CPU time, two over one",
        ],
    );
    let mut ratios = Vec::new();
    for strategy in [Strategy::Random, Strategy::Auto] {
        for (name, schedules, body) in SEARCHES {
            let [(one, one_cpu), (two, two_cpu)] = [1, 2].map(|jobs| {
                let time = |_| {
                    cpu_seconds(|| {
                        let start = Instant::now();
                        sample(
                            Explorer::new().strategy(strategy).jobs(jobs),
                            schedules,
                            body,
                        );
                        start.elapsed().as_secs_f64()
                    })
                };
                (0..3)
                    .map(time)
                    .min_by(|a, b| a.0.total_cmp(&b.0))
                    .expect("it ran")
            });
            let name = format!("{name}, `{strategy:?}`");
            row(&[
                &name,
                &whole(schedules),
                &span(one),
                &span(two),
                &times(one / two),
                &times(two_cpu / one_cpu),
            ]);
            ratios.push(one / two);
        }
    }
    at_least("Geometric mean", geometric_mean(&ratios), 1.8);
}
