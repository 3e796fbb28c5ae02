use std::fs;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::fixture::{Ran, WORKSPACE, racelaw, run_in};

/// Runs `report` on a file that holds `text`.
pub fn report_of(text: &str, flags: &str) -> Ran {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    racelaw(&format!("report {} {flags}", file.path().display()))
}

fn run_of(laws: &[(&str, &str, &str)]) -> String {
    let law = |(id, statement, verdict): &(_, _, _)| json!({"id": id, "statement": statement, "verdict": verdict, "schedules": 6});
    json!({"format": 1, "seed": 7, "laws": laws.iter().map(law).collect::<Value>()}).to_string()
}

#[test]
fn what_a_law_says_stays_text_in_every_format() {
    let mut stored = racelaw("F5 A1 B4").exits(1).report();
    (stored["commit"], stored["folder"]) = (Value::Null, "code/".into());
    let ran = report_of(&stored.to_string(), "").exits(1);
    assert_snapshot!("terminal", ran.stdout);
    assert_snapshot!("markdown", ran.file("report.md"));
    assert_snapshot!("junit", ran.file("junit.xml"));
    assert!(!ran.file("report.html").contains("<script>alert"));

    let on_github = format!(
        "GITHUB_ACTIONS=true cargo racelaw report {} --out $OUT",
        ran.folder()
    );
    let log = run_in(&WORKSPACE, &on_github).stdout;
    let fence = log
        .split("::stop-commands::")
        .nth(1)
        .unwrap()
        .lines()
        .next()
        .unwrap();
    assert_snapshot!("github", log.replace(fence, "FENCE"));
}

#[test]
fn a_damaged_or_newer_report_refuses() {
    let whole = racelaw("F1").file("report.json");
    report_of(&whole[..whole.len() / 2], "").refuses("is not a whole racelaw report: EOF");
    report_of("", "").refuses("is not a whole racelaw report");
    report_of(&run_of(&[]), "").refuses("it lists no law");
    report_of(&run_of(&[("K1", "", "fine")]), "").refuses("unknown variant `fine`");
    report_of(r#"{"format": 2, "laws": {}}"#, "").refuses("has format 2");
    let edited = whole.replacen("\"verdict\": \"failed\"", "\"verdict\": \"proved\"", 1);
    report_of(&edited, "").refuses("the verdict of F1 is not that of its parts");
    let green = whole.replace("\"verdict\": \"failed\"", "\"verdict\": \"proved\"");
    report_of(&green, "").refuses("a part of F1 has a failure, and yet holds");
    racelaw("report nowhere.json").refuses("cannot read nowhere.json");
    report_of(&format!("\u{feff}{}", whole.replace('\n', "\r\n")), "").exits(1);
}

#[test]
fn a_comparison_shows_each_change_and_can_refuse_a_loss() {
    let old = [
        ("K1", "Stays\nthe same.", "proved"),
        ("K2", "Goes.", "proved"),
        ("K3", "Old words.", "sampled"),
        ("K4", "Skips.", "passed"),
        ("K5", "Weakens.", "proved"),
    ];
    let new = [
        ("K1", "Stays the same.", "proved"),
        ("K3", "New words.", "proved"),
        ("K4", "Skips.", "skipped"),
        ("K5", "Weakens.", "sampled"),
        ("K6", "Arrives.", "proved"),
    ];
    let against = |old: &[_], flags| {
        let base = report_of(&run_of(old), "");
        report_of(
            &run_of(&new),
            &format!("--against {} {flags}", base.folder()),
        )
    };
    against(&old, "").exits(0);
    assert_snapshot!(against(&old, "--deny-losses").exits(1).stdout);
    against(&[old[0], old[2]], "--deny-losses").exits(0);
}

#[test]
fn a_part_that_is_gone_is_a_loss_though_the_verdict_stands() {
    let old = racelaw("B1");
    let mut new = old.report();
    new["laws"][0]["parts"].as_array_mut().unwrap().pop();
    let flags = format!("--against {} --deny-losses", old.folder());
    report_of(&new.to_string(), &flags)
        .exits(1)
        .says("removed      its part \"files\"");
}
