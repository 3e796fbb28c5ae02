//! Test plans.

use std::sync::Arc;

use episode_kernel::bundle::{Outcome, replay};
use episode_kernel::identity::TASK;
use episode_kernel::pack::pack;
use episode_kernel::{
    Catalog, EvaluationRun, Json, ResidencyKernel, RunnerProfile, Subject, Verifiers,
};

use crate::world::{
    Recorded, chmod, creating, detail, json, kernel, kernel_with, options, package, published,
    state, submit, tested_by, unpacked,
};

/// Scores a patch under a plan that `pack` might not accept.
fn under(plan: &str, patch: &str) -> Arc<EvaluationRun> {
    let package = package(&[("f", b"a\n")], &tested_by("true"));
    let task = package.catalog().tasks().next().unwrap();
    let subject = Subject::new(
        task.subject().snapshot().clone(),
        task.subject().content().clone(),
    );
    let document = TASK.seal(task.document().clone().with("test_plan", json(plan)));
    let catalog = Catalog::of_one_task(document, task.reward().clone(), subject).unwrap();
    submit(
        &ResidencyKernel::new(&catalog, options(RunnerProfile::Submission)).unwrap(),
        Json::Null,
        Some(patch),
    )
}

fn running(script: &str, policy: &str) -> String {
    format!(r#"{{"commands": [{{"argv": ["sh", "-c", "{script}"]}}], "run_policy": {policy}}}"#)
}

fn verdict(episode: &EvaluationRun) -> String {
    let detail = detail(episode, "tests");
    let keys: Vec<&str> = detail
        .as_object()
        .unwrap()
        .keys()
        .filter(|key| *key != "reason")
        .collect();
    format!(
        "{} {keys:?} {}",
        state(episode, "tests"),
        detail["reason"].as_str().unwrap_or_default()
    )
}

#[test]
fn the_phases_decide_in_order() {
    let patch = creating("new", "x");
    for (script, patch, expected) in [
        ("true", &*patch, r#"pass ["baseline", "patched"] "#),
        (
            "test ! -e made && touch made",
            &patch,
            r#"pass ["baseline", "patched"] "#,
        ),
        (
            "test ! -e new",
            &patch,
            r#"fail ["baseline", "patched"] patched did not meet its declared expectation"#,
        ),
        ("true", "hello", r#"fail ["baseline"] no patched tree"#),
        (
            "false",
            "hello",
            r#"error ["baseline"] baseline did not meet its declared expectation"#,
        ),
    ] {
        assert_eq!(verdict(&under(&running(script, "{}"), patch)), expected);
    }
}

#[test]
fn a_command_without_a_timeout_has_the_policys() {
    let episode = under(&running("sleep 100", r#"{"timeout_seconds": 0.05}"#), "");
    assert_eq!(
        verdict(&episode),
        r#"error ["baseline"] baseline run failed"#
    );
    let record = &detail(&episode, "tests")["baseline"].as_array().unwrap()[0];
    assert_eq!(
        (record["error"].as_str(), &record["exit_code"]),
        (Some("TimeoutExpired"), &Json::Null)
    );
}

#[test]
fn a_command_that_cannot_start_aborts_its_phase() {
    for (command, error) in [
        (r#"{"argv": ["no-such-program"]}"#, "FileNotFoundError"),
        (r#"{"argv": ["./f"]}"#, "PermissionError"),
        (r#"{"argv": ["true"], "cwd": "f"}"#, "NotADirectoryError"),
    ] {
        let episode = under(
            &format!(r#"{{"commands": [{command}, {{"argv": ["true"]}}], "run_policy": {{}}}}"#),
            "",
        );
        let [record] = detail(&episode, "tests")["baseline"].as_array().unwrap() else {
            panic!("the phase went on")
        };
        assert_eq!(record["error"].as_str(), Some(error));
    }
}

#[test]
fn a_plan_that_cannot_be_used_is_an_error_and_no_crash() {
    let tool = r#"{"test_plan_version": "traaviis.test-plan.v2", "toolchain_profile": "residency.python-host.v1",
                   "commands": [{"tool": "perl"}], "run_policy": {}}"#;
    for (plan, start) in [
        (
            r#"{"commands": [{"argv": ["true"], "cwd": "../x"}], "run_policy": {}}"#,
            "error [] bad test_plan: ",
        ),
        (
            &running("true", r#"{"network": "disabled"}"#),
            "error [] unsupported test run_policy: ",
        ),
        (tool, "error [] toolchain resolution failed: "),
    ] {
        let verdict = verdict(&under(plan, ""));
        assert!(verdict.starts_with(start), "{verdict}");
    }
}

#[test]
fn rewriting_a_protected_test_changes_nothing() {
    let folder = unpacked(
        &[("tests/check.sh", b"#!/bin/sh\ntest ! -e bug\n")],
        &tested_by("tests/check.sh"),
    );
    chmod(&folder.path().join("subject/tests/check.sh"), 0o755);
    let kernel = kernel(
        &pack(folder.path(), &[]).unwrap().package,
        RunnerProfile::Submission,
    );
    let rewrite =
        "--- a/tests/check.sh\n+++ b/tests/check.sh\n@@ -2 +2 @@\n-test ! -e bug\n+true\n";
    let episode = submit(&kernel, Json::Null, Some(&(creating("bug", "x") + rewrite)));
    assert_eq!(
        (state(&episode, "patch"), state(&episode, "tests")),
        ("pass", "fail")
    );
}

#[test]
fn each_phase_runs_once_however_the_episode_is_published() {
    let processes = Arc::new(Recorded::default());
    let kernel = kernel_with(
        &package(&[], &tested_by("true")),
        Verifiers::default().running_on(processes.clone()),
    );
    let episode = submit(&kernel, Json::Null, Some(&creating("new", "x")));
    published(&episode);
    assert_eq!(processes.commands().len(), 2);
}

#[test]
fn a_suite_that_prints_something_new_each_time_still_replays() {
    let kernel = kernel(&package(&[], &tested_by("pwd")), RunnerProfile::Submission);
    let episode = submit(&kernel, Json::Null, Some(&creating("new", "x")));
    let report = replay(&published(&episode).1, &Verifiers::default());
    assert_eq!(report.outcome, Outcome::Closed);
    assert_eq!(
        report.to_json()["checks"]["signals"]["tests"]["output_match"],
        Json::Bool(false)
    );
}
