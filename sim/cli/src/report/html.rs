//! `report.html`: one file that needs nothing else.
//!
//! Invariant: the template escapes every value, and the page is whole without its
//! script, which only filters, copies and moves the focus.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use askama::Template;
use racelaw_protocol::{Failure, Step, Verdict};

use super::wording::{SCOPE_OF_PROOFS, amount, pieces};
use super::{Law, Report};

/// The steps that a browser lays out together. It skips groups that are out of sight.
const GROUP: usize = 100;

/// A longer trace opens on the steps that matter alone.
const SHORT: usize = 40;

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
    /// Those that take a step which matters come first.
    tasks: Vec<&'a str>,
    /// How many of them do.
    leading: usize,
    rows: Vec<Row<'a>>,
}

struct Row<'a> {
    step: &'a Step,
    lane: usize,
    /// The virtual time, where it has moved, and the class that says in which view.
    time: Option<(String, &'static str)>,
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
    let steps = || failure.steps.iter();
    let leading: HashSet<_> = steps()
        .filter(|step| step.matters)
        .map(|step| step.task.as_str())
        .collect();
    let mut seen = HashSet::new();
    let mut tasks: Vec<_> = steps()
        .map(|step| step.task.as_str())
        .filter(|task| seen.insert(*task))
        .collect();
    tasks.sort_by_key(|task| !leading.contains(task));
    let lane_of: HashMap<_, _> = tasks.iter().copied().zip(0..).collect();

    let (mut now, mut last_told) = (0, 0);
    let rows = steps().map(|step| {
        let lane = lane_of[step.task.as_str()];
        let moved = std::mem::replace(&mut now, step.nanos) != step.nanos;
        let moved_in_brief = step.matters && std::mem::replace(&mut last_told, now) != now;
        let view = match (moved, moved_in_brief) {
            (true, true) => Some(""),
            (true, false) => Some("minor"),
            (false, true) => Some("summary"),
            (false, false) => None,
        };
        let clock = || humantime::format_duration(Duration::from_nanos(now)).to_string();
        let time = view.map(|view| (clock(), view));
        Row { step, lane, time }
    });
    Lanes {
        rows: rows.collect(),
        leading: leading.len(),
        tasks,
    }
}

fn mattering(rows: &[Row<'_>]) -> usize {
    rows.iter().filter(|row| row.step.matters).count()
}

/// A place without its folders.
fn file_name(place: &str) -> &str {
    place.rsplit(['/', '\\']).next().unwrap_or(place)
}
