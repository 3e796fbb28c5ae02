//! `junit.xml`: one test case for each law.
//!
//! Invariant: it holds a failure exactly when the gate fails.

use std::collections::BTreeMap;
use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use racelaw_protocol::Verdict;

use super::wording::one_line;
use super::{Law, Report};

pub(super) fn render(report: &Report) -> String {
    let mut suites = BTreeMap::<&str, Vec<TestCase>>::new();
    for law in &report.laws {
        suites.entry(&law.suite).or_default().push(case(law));
    }
    for denial in report.denials() {
        let status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        suites
            .entry("gate")
            .or_default()
            .push(TestCase::new(denial, status));
    }
    let mut junit = quick_junit::Report::new("racelaw");
    junit.set_time(Duration::from_millis(report.millis));
    for (name, cases) in suites {
        let mut suite = TestSuite::new(name);
        suite.add_test_cases(cases);
        junit.add_test_suite(suite);
    }
    // XML has no way to write these two, and the library lets them through.
    let xml = junit.to_string().expect("writing to memory does not fail");
    xml.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn case(law: &Law) -> TestCase {
    let mut status = match law.verdict {
        Verdict::Skipped => TestCaseStatus::skipped(),
        verdict if verdict.fails() => TestCaseStatus::non_success(NonSuccessKind::Failure),
        _ => TestCaseStatus::success(),
    };
    status.set_message(law.headline());
    if law.verdict.fails() {
        status
            .set_type(law.verdict.to_string())
            .set_description(law.explanations().join("\n"));
    }
    let mut case = TestCase::new(format!("{}::{}", law.id, law.name), status);
    case.set_classname(&law.suite)
        .set_time(Duration::from_millis(law.millis()));
    case.add_property(("statement", one_line(&law.statement).as_str()));
    case.add_property(("verdict", law.verdict.to_string().as_str()));
    case.add_property(("schedules", law.schedules.to_string().as_str()));
    case
}
