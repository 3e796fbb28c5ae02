//! What `episode eval` prints for one task.

use std::io::{self, Write};

use episode_kernel::runner::TaskOutcome;
use episode_kernel::{Artifacts, EvaluationRun, Evidence, Json, State, check_citations, diff};

use crate::terminal::one_line;

const FINDING_SHAPE: &str = r#"a finding is {"finding": {"summary", "citations": [{"path", "start_line", "end_line", "quote"}]}}, and its lines are integers from 1"#;

/// The episode, if it is safely stored or has nothing to store.
pub fn episode_of(outcome: &TaskOutcome) -> Result<&EvaluationRun, String> {
    match (&outcome.episode, &outcome.bundle) {
        (Err(error), _) => Err(error.to_string()),
        (_, Some(Err(error))) => Err(error.to_string()),
        (Ok(episode), _) => Ok(episode),
    }
}

fn bundle_of(outcome: &TaskOutcome) -> Option<String> {
    Some(
        outcome
            .bundle
            .as_ref()?
            .as_ref()
            .ok()?
            .path
            .display()
            .to_string(),
    )
}

pub fn to_json(outcome: &TaskOutcome) -> Json {
    let episode = episode_of(outcome);
    Json::object([
        ("task_id", Json::from(&outcome.task_id)),
        (
            "receipt",
            episode
                .as_ref()
                .ok()
                .map(|episode| episode.receipt.document().clone())
                .into(),
        ),
        ("bundle", bundle_of(outcome).into()),
        ("error", episode.err().into()),
    ])
}

/// The test command that did not end as its task declares.
fn first_failed_test(tests: &Evidence) -> Option<String> {
    let phases = [("baseline", "before"), ("patched", "after")];
    phases.into_iter().find_map(|(phase, when)| {
        let records = tests.detail[phase].as_array()?;
        records.iter().zip(1..).find_map(|(record, number)| {
            let (code, allowed) = (&record["exit_code"], &record["expected_exit_codes"]);
            let ending = match record["error"].as_str() {
                Some(error) => format!("gave {error}"),
                None if allowed.as_array()?.contains(code) => return None,
                None => format!("exited with {code}, which is not in {allowed}"),
            };
            Some(format!("{when} the patch, test command {number} {ending}"))
        })
    })
}

/// Why an episode earned less than it might have.
fn notes(episode: &EvaluationRun, artifacts: &Artifacts) -> Vec<String> {
    let mut notes = Vec::new();
    let stderr = String::from_utf8_lossy(&artifacts.stderr);
    let last_words = stderr.lines().rfind(|line| !line.trim().is_empty());
    let last_words =
        last_words.map(|line| format!(", saying {:?}", line.chars().take(300).collect::<String>()));
    match artifacts.ending.exit_code {
        Some(0) => {}
        Some(code) => notes.push(format!(
            "the agent exited with {code}{}",
            last_words.unwrap_or_default()
        )),
        None => notes.push("the agent ran past the task's `timeout_seconds`".to_owned()),
    }
    if artifacts.ending.stdout_truncated || artifacts.ending.stderr_truncated {
        notes.push("the agent printed more than the task's `max_output_bytes`".to_owned());
    }
    if let [first, ..] = &artifacts.policy_violations[..] {
        let count = artifacts.policy_violations.len();
        notes.push(format!(
            "the agent changed {first:?}, outside the task's `writable_paths` ({count} in all)"
        ));
    }
    notes.extend(artifacts.remarks.iter().cloned());
    let misfit = artifacts
        .patch
        .as_ref()
        .and_then(|patch| diff::apply(patch.text(), episode.task.subject()).err());
    notes.extend(misfit.map(|error| format!("the patch does not apply: {error}")));
    let failed = |signal| {
        artifacts
            .evidence
            .get(signal)
            .is_some_and(|evidence| evidence.state == State::Fail)
    };
    if failed("finding_completeness") {
        notes.push(FINDING_SHAPE.to_owned());
    }
    if failed("citations") && !artifacts.finding.citations().is_empty() {
        let fault = check_citations(&artifacts.finding, episode.task.subject()).err();
        notes.extend(fault.map(|fault| fault.to_string()));
    }
    notes.extend(artifacts.evidence.get("tests").and_then(first_failed_test));
    notes
}

pub fn render(out: &mut impl Write, outcome: &TaskOutcome) -> io::Result<()> {
    writeln!(out, "{}", outcome.task_id)?;
    let mut row = |name: &str, value: &str| writeln!(out, "  {name:<21} {}", one_line(value));
    let episode = match episode_of(outcome) {
        Ok(episode) => episode,
        Err(error) => return row("no episode", &error),
    };
    let receipt = episode.receipt.document();
    row(
        "reward",
        &format!("{} ({})", receipt["reward"], episode.receipt.status()),
    )?;
    let Some(artifacts) = &episode.artifacts else {
        let unanswered = receipt["verification"]
            .as_object()
            .into_iter()
            .flat_map(|signals| signals.keys());
        return row(
            "not run",
            &format!(
                "no verifier answers the required {}",
                Json::array(unanswered)
            ),
        );
    };
    for (signal, evidence) in &artifacts.evidence {
        let reason = evidence.detail["reason"]
            .as_str()
            .map(|reason| format!(": {reason}"));
        row(
            signal,
            &format!("{}{}", evidence.state.as_str(), reason.unwrap_or_default()),
        )?;
    }
    notes(episode, artifacts)
        .iter()
        .try_for_each(|note| row("note", note))?;
    row("bundle", &bundle_of(outcome).unwrap_or_default())
}
