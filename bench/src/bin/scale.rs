//! Ten times the steps or the tasks, for the same number of schedules.

use std::time::Duration;

use bench::footprint::{peak_mib, serve};
use bench::measure::mean_seconds;
use bench::programs::SizedProgram;
use bench::programs::on_racelaw::crew::together;
use bench::programs::on_racelaw::{asynchronous, fresh, threaded};
use bench::table::{at_most, figure, heading, row};
use racelaw::{Explorer, Strategy, thread};

const SCHEDULES: u64 = 300;
const SIZES: [usize; 2] = [1, 10];
const STRATEGIES: [Strategy; 6] = [
    Strategy::Auto,
    Strategy::Random,
    Strategy::Pct,
    Strategy::Pos,
    Strategy::Uniform,
    Strategy::Exhaustive,
];

const PROGRAMS: [SizedProgram; 6] = [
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
    let programs = [&PROGRAMS, fresh::THREADED, fresh::ASYNCHRONOUS].concat();
    // A case is a program, a strategy and a size. It gives the number of schedules run, which a proof may cut short.
    let run = |case: usize| {
        let (pair, size) = (case / 2, SIZES[case % 2]);
        let (_, body) = programs[pair / STRATEGIES.len()];
        let explorer = Explorer::new().strategy(STRATEGIES[pair % STRATEGIES.len()]);
        let outcome = explorer
            .jobs(1)
            .schedules(SCHEDULES)
            .run(move || body(size));
        assert!(outcome.failure().is_none(), "{outcome}");
        outcome.schedules() as f64
    };
    serve(|case| _ = run(case));

    let names = STRATEGIES.map(|strategy| format!("`{strategy:?}`"));
    let columns = [&["What grows"], &names.each_ref().map(String::as_str)[..]].concat();
    heading(
        "Ten times the size: growth in time, and in memory",
        &columns,
    );
    let mut worst = [[0.0_f64; 2]; STRATEGIES.len()];
    for (program, (name, _)) in programs.iter().enumerate() {
        let cell = |(strategy, worst): (usize, &mut [f64; 2])| {
            let cases = [0, 1].map(|size| 2 * (program * STRATEGIES.len() + strategy) + size);
            let [short, long] = cases.map(|case| {
                let (schedules, seconds) = mean_seconds(|| run(case));
                seconds / schedules
            });
            let [small, large] = cases.map(peak_mib);
            let (time, memory) = (long / short, large / small);
            *worst = [worst[0].max(time), worst[1].max(memory)];
            format!("{}, {}", figure(time), figure(memory))
        };
        let cells: Vec<_> = worst.iter_mut().enumerate().map(cell).collect();
        row(&[name, &cells.join(" | ")]);
    }
    let (proving, sampling) = worst.split_last().expect("there are strategies");
    for (what, part) in [("time", 0), ("memory", 1)] {
        let most = sampling.iter().map(|worst| worst[part]).fold(0.0, f64::max);
        at_most(
            &format!("The worst growth in {what} of a sampler or the default"),
            most,
            12.0,
        );
        at_most(
            &format!("The worst growth in {what} of `Exhaustive`"),
            proving[part],
            12.0,
        );
    }
}
