//! A run as lines of text.
//!
//! Invariant: the last line is always `N passed, N failed, N skipped`.

use std::env;
use std::path::Path;

use super::store::PAGE;
use super::wording::one_line;
use super::{Law, Report, github};
use crate::console::{Console, verdict_style};
use crate::runner::CUT_SHORT;

pub fn law_line(law: &Law) -> String {
    let style = verdict_style(law.verdict);
    let Law {
        id, verdict, name, ..
    } = law;
    let mut line = format!("{id:<4} {style}{verdict:<12}{style:#} {}", one_line(name));
    let extent = law.extent();
    if !extent.is_empty() {
        line += &format!(" ({extent})");
    }
    line.trim_end().to_owned()
}

/// Prints each failure in full, and then whatever else needs a look.
pub fn print_attention(report: &Report, console: &Console) {
    let judged = report
        .laws
        .iter()
        .filter(|law| law.reason.as_deref() != Some(CUT_SHORT));
    for explanation in judged.flat_map(Law::explanations) {
        console.say(&format!("\n{explanation}"));
    }
    console.say("");
    match report.changes.as_deref() {
        Some([]) => console.say("no law has changed"),
        Some(changes) => {
            for change in changes {
                let detail = one_line(&change.detail);
                console.say(&format!("{:<4} {:<12} {detail}", change.id, change.kind));
            }
            console.say("");
        }
        None => {}
    }
    report
        .stale()
        .iter()
        .for_each(|stale| console.say(&format!("stale: {stale}")));
}

/// Prints the ending, and returns whether the gate passes.
pub fn print_verdict(report: &Report, out: &Path, console: &Console) -> bool {
    if console.on_github {
        github::annotations(report)
            .iter()
            .for_each(|line| console.command(line));
    }
    console.say(&format!(
        "run: {}",
        one_line(&report.circumstances().join(", "))
    ));
    console.say(&format!("report: {}", shown(&out.join(PAGE))));
    report
        .denials()
        .iter()
        .for_each(|why| console.say(&format!("the gate fails: {why}")));
    console.say(&report.summary());
    report.passes()
}

/// `path` from the current folder, if it is inside that.
pub fn shown(path: &Path) -> String {
    let here = env::current_dir().unwrap_or_default();
    path.strip_prefix(here)
        .unwrap_or(path)
        .display()
        .to_string()
}
