//! Peak memory, as schedules and tasks grow.

use bench::footprint::{peak_mib, serve};
use bench::programs::on_racelaw::crew::together;
use bench::programs::on_racelaw::threaded::counter;
use bench::sampling::{sample, walk};
use bench::table::{at_most, figure, heading, row};
use racelaw::sync::Barrier;
use racelaw::{Explorer, Strategy, Verdict};

const CASES: [(&str, fn()); 7] = [
    ("`Random`, 10,000 schedules", || {
        sample(walk(), 10_000, many_orders)
    }),
    ("`Random`, 1,000,000 schedules", || {
        sample(walk(), 1_000_000, many_orders)
    }),
    ("default, 10,000 schedules", || {
        sample(Explorer::new().jobs(1), 10_000, many_orders)
    }),
    ("default, 1,000,000 schedules", || {
        sample(Explorer::new().jobs(1), 1_000_000, many_orders)
    }),
    ("`Exhaustive`, 2,520 orders", || prove(|| counter(4, 2))),
    ("`Exhaustive`, 369,600 orders", || prove(|| counter(4, 3))),
    ("10,000 tasks alive at once", || sample(walk(), 3, crowd)),
];

fn main() {
    serve(|case| CASES[case].1());
    heading("Peak memory", &["Search", "MiB"]);
    let peaks: [f64; CASES.len()] = std::array::from_fn(|case| {
        let peak = peak_mib(case);
        row(&[CASES[case].0, &figure(peak)]);
        peak
    });
    let [walk_few, walk_many, default_few, default_many, _, _, crowd] = peaks;
    // Two runs of one case differ by a few pages.
    at_most(
        "A hundred times the schedules, `Random`",
        walk_many / walk_few,
        1.1,
    );
    at_most(
        "A hundred times the schedules, default",
        default_many / default_few,
        1.1,
    );
    at_most("10,000 tasks, against 512 MiB", crowd / 512.0, 1.0);
}

/// It has far more than a million orders, so no search of it ends early.
fn many_orders() {
    counter(4, 5);
}

fn crowd() {
    together(10_000, Barrier::new(10_000), |all_alive, _| {
        _ = all_alive.wait()
    });
}

fn prove(body: fn()) {
    let outcome = Explorer::new().strategy(Strategy::Exhaustive).run(body);
    assert_eq!(outcome.verdict(), Verdict::Proved, "{outcome}");
}
