//! Ten times the steps or the tasks, for the same number of schedules.

use std::time::Duration;

use bench::footprint::{peak_mib, serve};
use bench::measure::mean_seconds;
use bench::programs::on_racelaw::crew::together;
use bench::programs::on_racelaw::{asynchronous, threaded};
use bench::sampling::sample;
use bench::table::{at_most, figure, heading, row, span, times};
use racelaw::{Explorer, Strategy, thread};

const SCHEDULES: u64 = 300;
const SIZES: [usize; 2] = [1, 10];
const STRATEGIES: [Strategy; 2] = [Strategy::Random, Strategy::Auto];

/// What grows, and a body of a given size.
type Growing = (&'static str, fn(usize));

const PROGRAMS: [Growing; 6] = [
    ("turns at a lock, 100 to 1,000", |size| {
        threaded::counter(4, 100 * size)
    }),
    ("messages, 100 to 1,000", |size| {
        threaded::fan_in(4, 100 * size)
    }),
    ("tasks at a lock, 100 to 1,000", |size| {
        threaded::counter(100 * size, 2)
    }),
    ("tasks at an atomic, 100 to 1,000", |size| {
        threaded::tally(100 * size, 2)
    }),
    ("async tasks, 100 to 1,000", |size| {
        asynchronous::counter(100 * size, 2, true)
    }),
    ("sleeping tasks, 100 to 1,000", |size| {
        together(100 * size, (), |(), task| {
            thread::sleep(Duration::from_millis(task as u64 % 17))
        });
    }),
];

fn main() {
    let pairs: Vec<_> = STRATEGIES
        .iter()
        .flat_map(|&strategy| PROGRAMS.map(|program| (strategy, program)))
        .collect();
    let run = |case: usize| {
        let ((strategy, (_, body)), size) = (pairs[case / 2], SIZES[case % 2]);
        sample(
            Explorer::new().strategy(strategy).jobs(1),
            SCHEDULES,
            move || body(size),
        );
    };
    serve(run);

    heading(
        &format!("Ten times the size, over {SCHEDULES} schedules"),
        &[
            "What grows",
            "Time",
            "At ten times",
            "Ratio",
            "MiB",
            "At ten times",
            "Ratio",
        ],
    );
    let (mut slowest, mut largest) = (0.0_f64, 0.0_f64);
    for (pair, (strategy, (name, _))) in pairs.iter().enumerate() {
        let cases = [2 * pair, 2 * pair + 1];
        let [short, long] = cases.map(|case| mean_seconds(|| run(case)).1);
        let [small, large] = cases.map(peak_mib);
        let name = format!("{name}, `{strategy:?}`");
        row(&[
            &name,
            &span(short),
            &span(long),
            &times(long / short),
            &figure(small),
            &figure(large),
            &times(large / small),
        ]);
        (slowest, largest) = (slowest.max(long / short), largest.max(large / small));
    }
    at_most("The worst growth in time", slowest, 12.0);
    at_most("The worst growth in memory", largest, 12.0);
}
