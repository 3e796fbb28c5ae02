//! The tables of one set of programs.

use bench::measure::geometric_mean;
use bench::programs::Program;
use bench::table::{at_least, figure, heading, row, span, times, whole};

use crate::hunt::{CAP, Hunt, SEEDS, SHUTTLE, on_racelaw, over_seeds};

/// One program under each search.
struct Results {
    racelaw: Hunt,
    shuttle: [Hunt; SHUTTLE.len()],
}

pub fn compare(set: &str, ours: &[Program], theirs: &[Program]) {
    let columns = [
        &["Program"][..],
        &SHUTTLE.map(|(name, _)| name),
        &["racelaw", "Best of shuttle over racelaw"],
    ]
    .concat();
    let title = format!(
        "{set}: mean runs to the first failure over {SEEDS} seeds, shuttle capped at {}",
        whole(CAP as u64)
    );
    heading(&title, &columns);

    let mut all = Vec::new();
    for (&(name, ours), &(_, theirs)) in ours.iter().zip(theirs) {
        let results = Results {
            racelaw: over_seeds(on_racelaw, ours),
            shuttle: SHUTTLE.map(|(_, search)| over_seeds(search, theirs)),
        };
        let cells = results.shuttle.each_ref().map(runs_and_misses);
        let ratio = least(results.shuttle.iter().map(|hunt| hunt.runs)) / results.racelaw.runs;
        row(&[
            name,
            &cells.join(" | "),
            &runs_and_misses(&results.racelaw),
            &times(ratio),
        ]);
        all.push(results);
    }

    let runs = summarise(&all, "Geometric mean", |hunt| hunt.runs, figure);
    let time = summarise(&all, "Time to the failure", |hunt| hunt.seconds, span);
    let cold = summarise(
        &all,
        "The same, in a new thread",
        |hunt| hunt.seconds_from_cold,
        span,
    );
    summarise(
        &all,
        "Time to the report",
        |hunt| hunt.seconds_to_report,
        span,
    );
    at_least("Runs, against shuttle's best scheduler", runs, 2.0);
    let best_each = mean(&all, |results| {
        least(results.shuttle.iter().map(|hunt| hunt.runs)) / results.racelaw.runs
    });
    println!(
        "\nRuns, against the best scheduler for each program: **{}**.",
        times(best_each)
    );
    at_least(
        "Time to the failure, against shuttle's best scheduler",
        time,
        5.0,
    );
    at_least("The same, in a new thread", cold, 5.0);
    let misses: u64 = all.iter().map(|results| results.racelaw.misses).sum();
    println!(
        "\nracelaw missed **{misses}** of {} searches. Target: none.",
        all.len() as u64 * SEEDS
    );
}

/// Prints a row of geometric means, and gives that of shuttle's best single scheduler over racelaw's.
fn summarise(all: &[Results], name: &str, of: fn(&Hunt) -> f64, show: fn(f64) -> String) -> f64 {
    let theirs: [f64; SHUTTLE.len()] =
        std::array::from_fn(|column| mean(all, |results| of(&results.shuttle[column])));
    let ours = mean(all, |results| of(&results.racelaw));
    let ratio = least(theirs) / ours;
    row(&[
        &format!("**{name}**"),
        &theirs.map(show).join(" | "),
        &show(ours),
        &times(ratio),
    ]);
    ratio
}

fn mean(all: &[Results], of: impl Fn(&Results) -> f64) -> f64 {
    geometric_mean(&all.iter().map(of).collect::<Vec<_>>())
}

fn least(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::MAX, f64::min)
}

fn runs_and_misses(hunt: &Hunt) -> String {
    match hunt.misses {
        0 => figure(hunt.runs),
        misses => format!("{} ({misses} missed)", figure(hunt.runs)),
    }
}
