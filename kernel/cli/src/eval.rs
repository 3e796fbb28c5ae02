//! `episode eval`.
//!
//! Invariant: a task is reported only after its bundle is on disk, and one that
//! fails does not stop the rest.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use episode_kernel::runner::{Agent, SplitRun, TaskOutcome};
use episode_kernel::{
    Artifacts, Catalog, EvaluationRun, Json, Package, Publisher, RunnerProfile, State, diff,
};
use racelaw_seams::Real;

use crate::failure::Failure;
use crate::flags::Scoring;
use crate::interrupt::Interrupt;
use crate::progress::during;
use crate::terminal::one_line;

const FINDING_SHAPE: &str = r#"a finding is {"finding": {"summary", "citations": [{"path", "start_line", "end_line", "quote"}]}}, and its lines are integers from 1"#;

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 if every task was scored, 1 if some were not, 2 if none could start."
)]
pub struct Args {
    /// A folder that `episode pack` has sealed
    package: PathBuf,
    /// The folder for the episodes, created if absent
    #[arg(long, value_name = "DIR")]
    output: PathBuf,
    /// The tasks to run [default: the package's only split, else all]
    #[arg(long, value_name = "NAME")]
    split: Option<String>,
    #[command(flatten)]
    scoring: Scoring,
    /// Print one line of JSON for each task
    #[arg(long)]
    json: bool,
    /// The agent's command. It starts in a copy of the subject, so name your own files by absolute paths
    #[arg(last = true, required = true)]
    agent: Vec<String>,
}

/// The episode, if it is safely stored or has nothing to store.
fn episode_of(outcome: &TaskOutcome) -> Result<&EvaluationRun, String> {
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

fn to_json(outcome: &TaskOutcome) -> Json {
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
    } else if failed("citations") {
        notes.push(
            "a quote is exactly the cited lines of the original file, with no final newline"
                .to_owned(),
        );
    }
    notes
}

fn render(out: &mut impl Write, outcome: &TaskOutcome) -> io::Result<()> {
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

/// Points out arguments that name a file here, which the agent's copy does not have.
fn warn_of_relative_paths(agent: &[String], split: &Catalog) {
    let in_subject = |path: &str| {
        split.tasks().any(|task| {
            task.subject()
                .content()
                .contains_key(path.trim_start_matches("./"))
        })
    };
    for token in agent.iter().filter(|token| {
        Path::new(token).is_relative() && Path::new(token).is_file() && !in_subject(token)
    }) {
        eprintln!(
            "warning: the agent starts in a copy of the subject, where there is no {token:?}; give its absolute path"
        );
    }
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let refused = |refusal| Failure::Refused {
        path: args.package.clone(),
        refusal,
    };
    let package =
        during("opening the package", || Package::open(&args.package)).map_err(refused)?;
    let split = package
        .split(args.split.as_deref().unwrap_or(package.default_split()))
        .map_err(refused)?;
    warn_of_relative_paths(&args.agent, &split);

    let interrupt = Interrupt::watch()?;
    let agent = Agent {
        argv: args.agent.clone(),
        processes: interrupt.processes(),
    };
    let mut options = args.scoring.options(RunnerProfile::Local)?;
    options.verifiers = options.verifiers.running_on(interrupt.processes());
    let run = SplitRun::<Real>::new(split, options).map_err(refused)?;
    let publisher = Publisher::<Real>::create(Real, &args.output)
        .and_then(|publisher| publisher.probe().map(|()| publisher));
    let publisher = publisher.map_err(|error| Failure::Unusable {
        path: args.output.clone(),
        error,
    })?;

    let mut outcomes = run.outcomes(&agent, &publisher);
    let (tasks, mut rewards, mut scored) = (outcomes.len(), Vec::new(), 0);
    for number in 1..=tasks {
        let Some(outcome) = during(&format!("task {number} of {tasks}"), || outcomes.next()) else {
            break;
        };
        interrupt.check()?;
        match args.json {
            true => writeln!(io::stdout(), "{}", to_json(&outcome))?,
            false => render(&mut io::stdout(), &outcome)?,
        }
        if let Ok(episode) = episode_of(&outcome) {
            rewards.extend(episode.receipt.reward());
            scored += usize::from(episode.receipt.status() == "ok");
        }
    }
    if !args.json {
        let mean = (!rewards.is_empty()).then(|| {
            format!(
                ", mean reward {:.3}",
                rewards.iter().sum::<f64>() / rewards.len() as f64
            )
        });
        writeln!(
            io::stdout(),
            "{scored} of {tasks} scored{}",
            mean.unwrap_or_default()
        )?;
    }
    Ok(ExitCode::from(u8::from(scored < tasks)))
}
