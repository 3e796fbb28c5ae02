//! Findings, rewards and injected verifiers.

use episode_kernel::bundle::{Outcome, replay};
use episode_kernel::json::MAX_DEPTH;
use episode_kernel::pack::pack;
use episode_kernel::{Json, Package, Platform, RunnerProfile, State, Verifiers};

use crate::world::{
    creating, detail, json, judging, kernel, kernel_with, package, published, state, submit,
    unpacked, write,
};

pub fn rewarded(reward: &str, task: &str) -> Package {
    let folder = unpacked(&[], task);
    write(folder.path(), "reward.json", reward);
    pack(folder.path(), &[]).unwrap().package
}

fn saying(states: &[(&str, State)]) -> Verifiers {
    let with = |verifiers: Verifiers, &(signal, state): &(&str, State)| {
        verifiers.with(signal, judging(move || Ok(state))).unwrap()
    };
    states.iter().fold(Verifiers::default(), with)
}

#[test]
fn a_citation_passes_only_if_it_quotes_whole_lines_of_a_text_file() {
    let kernel = kernel(
        &package(&[("f", b"a\r\nb\n"), ("logo", b"\xff")], "{}"),
        RunnerProfile::Submission,
    );
    let huge = "99999999999999999999";
    for (path, first, last, quote, expected) in [
        ("f", "1", "2", "a\\nb", ["pass", "pass"]),
        ("f", "true", "1", "a", ["pass", "pass"]),
        ("f", "2", "2", "b", ["pass", "pass"]),
        ("f", "3", "3", "", ["fail", "pass"]),
        ("f", "1", huge, "a", ["fail", "pass"]),
        ("./f", "1", "1", "a", ["fail", "pass"]),
        ("logo", "1", "1", "", ["fail", "pass"]),
        ("f", "2.0", "2", "b", ["fail", "fail"]),
        ("f", "0", "1", "a", ["fail", "fail"]),
        ("f", huge, "1", "a", ["fail", "fail"]),
        ("", "1", "1", "a", ["fail", "fail"]),
    ] {
        let citation = format!(
            r#"{{"path": "{path}", "start_line": {first}, "end_line": {last}, "quote": "{quote}"}}"#
        );
        let episode = submit(
            &kernel,
            json(&format!(r#"{{"summary": "s", "citations": [{citation}]}}"#)),
            None,
        );
        assert_eq!(
            ["citations", "finding_completeness"].map(|signal| state(&episode, signal)),
            expected,
            "{citation}"
        );
    }
}

#[test]
fn any_answer_is_scored_and_can_be_published() {
    let kernel = kernel(&package(&[("f", b"a\n")], "{}"), RunnerProfile::Submission);
    let deep = format!(
        r#"{{"summary": {}{}}}"#,
        "[".repeat(MAX_DEPTH - 1),
        "]".repeat(MAX_DEPTH - 1)
    );
    for (finding, patch) in [
        ("7", " \n"),
        (r#"{"summary": -0.0, "citations": "f"}"#, "hello"),
        (&deep, &creating("f/x", "x")),
    ] {
        let episode = submit(&kernel, json(finding), Some(patch));
        assert_eq!(episode.receipt.reward(), Some(0.0));
        assert_eq!(
            replay(&published(&episode).1, &Verifiers::default()).outcome,
            Outcome::Closed
        );
    }
    assert_eq!(
        detail(&submit(&kernel, Json::Null, Some("hello")), "patch"),
        &json("{}")
    );
    assert_eq!(
        detail(&submit(&kernel, Json::Null, Some(" ")), "patch"),
        &json(r#"{"reason": "no patch"}"#)
    );
}

#[test]
fn weights_add_in_the_order_of_the_file_and_the_bundle_keeps_it() {
    let package = rewarded(
        r#"{"signals": {"z": {"weight": 0.1}, "y": {"weight": 0.2}, "x": {"weight": 0.3}}}"#,
        "{}",
    );
    let verifiers = saying(&[("x", State::Pass), ("y", State::Pass), ("z", State::Pass)]);
    let episode = submit(&kernel_with(&package, verifiers.clone()), Json::Null, None);
    assert_eq!(episode.receipt.reward(), Some(0.6000000000000001));
    assert_eq!(
        replay(&published(&episode).1, &verifiers).outcome,
        Outcome::Closed
    );
}

#[test]
fn the_first_case_that_applies_decides_the_reward() {
    let reward = r#"{"signals": {"x": {"weight": 2}, "y": {"weight": 1}}, "floors": [{"reward_min": 9}],
                     "caps": [{"when": {"signal": "y", "state": "fail"}, "reward_max": 1}]}"#;
    let package = rewarded(reward, r#"{"verifier_plan": {"required": ["x"]}}"#);
    for (x, y, expected) in [
        (State::Pass, State::Pass, "3.0 ok"),
        (State::Pass, State::Fail, "1.0 ok"),
        (State::Fail, State::Fail, "0.0 ok"),
        (State::Pass, State::NotApplicable, "2.0 ok"),
        (State::NotApplicable, State::Pass, "null invalid"),
        (State::NotApplicable, State::Error, "null error"),
    ] {
        let receipt = &submit(
            &kernel_with(&package, saying(&[("x", x), ("y", y)])),
            Json::Null,
            None,
        )
        .receipt;
        assert_eq!(
            format!("{} {}", receipt.document()["reward"], receipt.status()),
            expected
        );
    }
}

#[test]
fn a_built_in_verifier_cannot_be_replaced() {
    for (signal, code) in [
        ("patch", "VERIFIER_RESERVED"),
        ("oracle", "VERIFIER_RESERVED"),
        ("Mine", "SIGNAL_ID"),
    ] {
        assert_eq!(
            Verifiers::default()
                .with(signal, judging(|| Ok(State::Pass)))
                .err()
                .unwrap()
                .code(),
            code
        );
    }
}

#[test]
fn platform_labels_have_one_spelling() {
    assert_eq!(
        Platform::new("MacOS-AArch64"),
        Platform::new("darwin-arm64")
    );
    assert_eq!(
        Platform::new("win32-amd64"),
        Platform::new("windows-x86_64")
    );
    assert_eq!(Platform::new("linux"), Platform::new("linux-unknown"));
}
