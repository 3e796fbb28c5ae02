//! Local agents.

use std::fs;
use std::sync::Arc;
use std::time::{Duration, Instant};

use episode_kernel::bundle::{Outcome, replay};
use episode_kernel::pack::pack;
use episode_kernel::runner::{Agent, EpisodeError, run_episode};
use episode_kernel::{Artifacts, EpisodeKernel, EvaluationRun, Package, RunnerProfile, Verifiers};

use crate::world::{chmod, kernel, package, published, state, unpacked, write};

fn attempt(package: &Package, argv: &[&str]) -> Result<Arc<EvaluationRun>, EpisodeError> {
    let kernel = kernel(package, RunnerProfile::Local);
    let episode = run_episode(
        &kernel,
        &kernel.list_tasks().unwrap()[0],
        &Agent::new(argv.iter().copied()),
    );
    assert_eq!(kernel.open_sessions(), []);
    episode
}

/// Runs a script under a policy. Whatever it does, its episode replays.
fn run(policy: &str, script: &str) -> Arc<EvaluationRun> {
    let package = package(
        &[("kept", b"k"), ("src/a", b"a")],
        &format!(r#"{{"agent_run_policy": {policy}}}"#),
    );
    let episode = attempt(&package, &["sh", "-c", script]).unwrap();
    assert_eq!(
        replay(&published(&episode).1, &Verifiers::default()).outcome,
        Outcome::Closed
    );
    episode
}

fn artifacts(episode: &EvaluationRun) -> &Artifacts {
    episode.artifacts.as_ref().unwrap()
}

/// Waits for the process whose id the agent printed to be gone, or a zombie.
fn assert_child_dies(episode: &EvaluationRun) {
    let child: u32 = str::from_utf8(&artifacts(episode).stdout)
        .unwrap()
        .trim()
        .parse()
        .unwrap();
    let started = Instant::now();
    while fs::read_to_string(format!("/proc/{child}/stat")).is_ok_and(|stat| !stat.contains(") Z"))
    {
        assert!(
            started.elapsed() < Duration::from_secs(30),
            "the agent's child lives on"
        );
        std::thread::yield_now();
    }
}

#[test]
fn a_timeout_kills_the_whole_group_and_is_an_error() {
    let episode = run(r#"{"timeout_seconds": 1.5}"#, "sleep 100 & echo $!; wait");
    assert_eq!(
        episode.receipt.document()["execution_facts"]["agent_process"]["termination"].as_str(),
        Some("timed_out")
    );
    assert_eq!(
        (episode.receipt.reward(), state(&episode, "patch")),
        (None, "error")
    );
    assert_child_dies(&episode);
}

#[test]
fn an_agent_that_leaves_a_child_on_its_pipes_has_still_exited() {
    let episode = run("{}", "sleep 100 & echo $!");
    assert_eq!(
        (
            artifacts(&episode).ending.exit_code,
            episode.receipt.status()
        ),
        (Some(0), "ok")
    );
    assert_child_dies(&episode);
}

#[test]
fn the_policy_says_which_exit_codes_can_be_judged() {
    assert_eq!(
        run(r#"{"allowed_exit_codes": [-9]}"#, "kill -9 $$")
            .receipt
            .status(),
        "ok"
    );
    assert_eq!(
        run(r#"{"allowed_exit_codes": [-9]}"#, "true")
            .receipt
            .status(),
        "error"
    );
}

#[test]
fn output_past_the_cap_is_drained_and_not_held() {
    let episode = run(
        r#"{"max_output_bytes": 10}"#,
        "head -c 20000000 /dev/zero; printf 0123456789 >&2",
    );
    let Artifacts { stdout, ending, .. } = artifacts(&episode);
    assert_eq!(
        (
            stdout.len(),
            ending.stdout_truncated,
            ending.stderr_truncated
        ),
        (10, true, false)
    );
    assert!(stdout.capacity() < 100);
    assert_eq!(
        (ending.exit_code, episode.receipt.status()),
        (Some(0), "error")
    );
}

#[test]
fn the_environment_is_the_policys_without_path() {
    let package = package(
        &[],
        r#"{"agent_run_policy": {"environment": {"PATH": "/x", "LANG": "C"}}}"#,
    );
    assert_eq!(
        artifacts(&attempt(&package, &["env"]).unwrap()).stdout,
        b"LANG=C\n"
    );
}

#[test]
fn writing_outside_the_writable_paths_scores_zero() {
    let episode = run(
        r#"{"writable_paths": ["src/", "*.log"]}"#,
        "rm kept; echo > src/a; echo > src.log; echo > result.json",
    );
    assert_eq!(
        artifacts(&episode).policy_violations,
        ["kept", "result.json"]
    );
    assert_eq!(
        (episode.receipt.reward(), episode.receipt.status()),
        (Some(0.0), "invalid")
    );
}

#[test]
fn the_scan_takes_any_name_and_opens_no_pipe() {
    let episode = run(
        r#"{"writable_paths": []}"#,
        r#"echo > a:b; echo > "$(printf 'x\377')"; mkfifo pipe result.json"#,
    );
    assert_eq!(artifacts(&episode).policy_violations, ["a:b", "x\\xff"]);
}

#[test]
fn an_output_behind_a_link_counts_as_none() {
    let outside = tempfile::tempdir().unwrap();
    write(
        outside.path(),
        "r",
        r#"{"finding": {"summary": "from outside"}}"#,
    );
    let script = format!(
        "ln -s {0} out; ln -s {0}/r candidate.patch",
        outside.path().display()
    );
    let episode = run(r#"{"result_path": "out/r"}"#, &script);
    assert_eq!(artifacts(&episode).finding.statement().as_str(), Some(""));
    assert!(artifacts(&episode).patch.is_none());
}

#[test]
fn a_result_that_is_not_json_counts_as_none_and_says_why() {
    let episode = run(
        "{}",
        r#"printf %s '{"finding": {"summary": "\ud800"}}' > result.json"#,
    );
    assert!(
        artifacts(&episode).remarks[0]
            .starts_with("`result.json` is not JSON: an unpaired surrogate")
    );
    assert_eq!(episode.receipt.reward(), Some(0.0));
}

#[test]
fn a_script_of_the_subject_can_be_run() {
    let folder = unpacked(&[("run.sh", b"#!/bin/sh\necho ran\n")], "{}");
    chmod(&folder.path().join("subject/run.sh"), 0o775);
    let episode = attempt(&pack(folder.path(), &[]).unwrap().package, &["./run.sh"]).unwrap();
    assert_eq!(artifacts(&episode).stdout, b"ran\n");
    assert_eq!(
        replay(&published(&episode).1, &Verifiers::default()).outcome,
        Outcome::Closed
    );
}

#[test]
fn an_agent_that_cannot_start_gives_no_episode() {
    let failure = attempt(&package(&[], "{}"), &["no-such-agent"]).unwrap_err();
    assert_eq!(
        failure.to_string(),
        "the agent `no-such-agent` could not be run: it is not on PATH"
    );
}
