//! `report.html`: one file that needs nothing else.
//!
//! Invariant: the template escapes every value, and the page is whole without its
//! script, which only filters, copies and moves the focus.

use std::collections::HashMap;
use std::time::Duration;

use askama::Template;
use racelaw_protocol::{Failure, Step, Verdict};

use super::wording::{SCOPE_OF_PROOFS, amount, pieces};
use super::{Law, Report};

/// The steps that a browser lays out together. It skips groups that are out of sight.
const GROUP: usize = 100;

#[derive(Template)]
#[template(path = "report.html", whitespace = "suppress")]
struct Page<'a> {
    report: &'a Report,
    /// Those that need attention first.
    laws: Vec<&'a Law>,
    /// The laws that do not hold.
    unsettled: Vec<&'a Law>,
    denials: Vec<String>,
    stale: Vec<String>,
    /// The verdicts that occur, and how often.
    tally: Vec<(Verdict, u64)>,
}

const STYLE: &str = include_str!("../../templates/report.css");
const SCRIPT: &str = include_str!("../../templates/report.js");

/// A failing schedule, with one lane for each task.
struct Lanes<'a> {
    tasks: Vec<&'a str>,
    rows: Vec<Row<'a>>,
}

struct Row<'a> {
    step: &'a Step,
    lane: usize,
    /// The virtual time, where it has moved since the step before.
    time: Option<String>,
}

pub(super) fn render(report: &Report) -> String {
    use Verdict::{Failed, Inconclusive, Passed, Proved, Sampled, Skipped};
    let mut laws: Vec<_> = report.laws.iter().collect();
    laws.sort_by_key(|law| (!law.verdict.fails(), law.verdict.holds()));
    let tally = [Failed, Inconclusive, Skipped, Proved, Sampled, Passed]
        .map(|verdict| (verdict, report.count(|other| other == verdict)));
    let tally = tally.into_iter().filter(|(_, count)| *count > 0).collect();
    let unsettled = laws
        .iter()
        .copied()
        .filter(|law| !law.verdict.holds())
        .collect();
    let (denials, stale) = (report.denials(), report.stale());
    let page = Page {
        report,
        laws,
        unsettled,
        denials,
        stale,
        tally,
    };
    page.render().expect("every value can be shown")
}

fn lanes(failure: &Failure) -> Lanes<'_> {
    let (mut tasks, mut lane_of, mut now) = (Vec::new(), HashMap::new(), 0);
    let rows = failure.steps.iter().map(|step| {
        let lane = *lane_of.entry(&step.task).or_insert_with(|| {
            tasks.push(step.task.as_str());
            tasks.len() - 1
        });
        let moved = std::mem::replace(&mut now, step.nanos) != step.nanos;
        let time = moved.then(|| humantime::format_duration(Duration::from_nanos(now)).to_string());
        Row { step, lane, time }
    });
    Lanes {
        rows: rows.collect(),
        tasks,
    }
}

/// A place without its folders.
fn file_name(place: &str) -> &str {
    place.rsplit(['/', '\\']).next().unwrap_or(place)
}
