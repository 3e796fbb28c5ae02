//! Running a local agent.
//!
//! Invariant: nothing that the agent prints or leaves behind makes its run an
//! error. Only failing to start it does. It is the operator's own command, and
//! is not confined.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use racelaw_seams::{Exit, Processes, Real};

use super::scan::{Seen, scan};
use crate::identity::hash;
use crate::json::{Json, JsonError, Syntax};
use crate::package::Subject;
use crate::plan::AgentPolicy;
use crate::process::{Capped, Workspace, exit_code, locate, sealed_command};
use crate::scoring::{RunResult, TraceEvent};

/// The largest result file or patch file that is read.
const MAX_ANSWER_BYTES: u64 = 64 << 20;

/// A command that attempts tasks.
#[derive(Clone)]
pub struct Agent {
    /// The program and its arguments.
    pub argv: Vec<String>,
    /// What runs it.
    pub processes: Arc<dyn Processes>,
}

impl Agent {
    /// An agent that is a real process.
    pub fn new(argv: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            argv: argv.into_iter().map(Into::into).collect(),
            processes: Arc::new(Real),
        }
    }
}

/// Why an agent did not run.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum AgentError {
    #[error("the agent's command is empty")]
    NoCommand,
    #[error("the subject could not be copied for the agent: {0}")]
    Copy(io::Error),
    #[error("the agent `{program}` could not be run: {error}")]
    Launch { program: String, error: io::Error },
}

/// Why an output file counts as none.
#[derive(Debug, thiserror::Error)]
enum Unusable {
    #[error("was not written as a regular file")]
    Absent,
    #[error("is larger than {} MiB", MAX_ANSWER_BYTES >> 20)]
    TooLarge,
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("is not JSON: {0}")]
    NotJson(#[from] JsonError),
}

/// Opens only what the scan saw, which no link leads to.
fn read_output(
    copy: &Path,
    scanned: &BTreeMap<String, Seen>,
    path: &str,
) -> Result<String, Unusable> {
    scanned.get(path).ok_or(Unusable::Absent)?;
    let file = File::open(copy.join(path))?;
    if file.metadata()?.len() > MAX_ANSWER_BYTES {
        return Err(Unusable::TooLarge);
    }
    Ok(io::read_to_string(file.take(MAX_ANSWER_BYTES))?)
}

/// An event that holds what changed between two scans.
fn changes<'a>(
    before: &'a BTreeMap<String, Seen>,
    after: &'a BTreeMap<String, Seen>,
) -> TraceEvent<'a> {
    let mut event = TraceEvent::default();
    for (path, new) in after {
        let Some(old) = before.get(path) else {
            event.created.insert(path, &new.hash);
            continue;
        };
        if old.hash != new.hash {
            event.modified.insert(path, &new.hash);
        }
        if old.mode != new.mode {
            event.modes_changed.insert(path, &new.mode);
        }
    }
    let gone = before.iter().filter(|(path, _)| !after.contains_key(*path));
    event.deleted = gone
        .map(|(path, old)| (path.as_str(), old.hash.as_str()))
        .collect();
    event
}

/// Runs `agent` in a fresh copy of `subject`, and collects what it did.
pub fn run_agent(
    agent: &Agent,
    subject: &Subject,
    policy: &AgentPolicy,
) -> Result<RunResult, AgentError> {
    let (program, args) = agent.argv.split_first().ok_or(AgentError::NoCommand)?;
    let workspace = Workspace::holding(subject.files()).map_err(AgentError::Copy)?;
    let copy = workspace.copy();
    let before = scan(&copy);

    let (mut stdout, mut stderr) = (
        Capped::new(policy.max_output_bytes),
        Capped::new(policy.max_output_bytes),
    );
    let exit = locate(&*agent.processes, program, &copy)
        .map(|program| sealed_command(&program, args, &copy, &policy.environment))
        .and_then(|command| {
            agent
                .processes
                .run(command, policy.timeout, &mut stdout, &mut stderr)
        })
        .map_err(|error| AgentError::Launch {
            program: program.clone(),
            error,
        })?;

    let after = scan(&copy);
    let strict = Syntax {
        byte_order_mark: false,
        ..Syntax::FILE
    };
    let result = read_output(&copy, &after, &policy.result_path)
        .and_then(|text| Ok(Json::parse_with(text.as_bytes(), strict)?));
    let patch = read_output(&copy, &after, &policy.patch_path);
    let unusable = [
        (&policy.result_path, result.as_ref().err()),
        (&policy.patch_path, patch.as_ref().err()),
    ];
    let remarks = unusable
        .iter()
        .filter_map(|(path, why)| why.map(|why| format!("`{path}` {why}")))
        .collect();

    let changed = changes(&before, &after);
    let touched = [&changed.created, &changed.modified, &changed.deleted]
        .into_iter()
        .flat_map(BTreeMap::keys);
    let mut policy_violations: Vec<String> = touched
        .filter(|path| !policy.allows_writing(path))
        .map(ToString::to_string)
        .collect();
    policy_violations.sort();
    let event = TraceEvent {
        argv: &agent.argv,
        environment_keys: policy.environment.keys().map(String::as_str).collect(),
        exit_code: exit_code(exit),
        stdout: &stdout.kept,
        stderr: &stderr.kept,
        result_file_digest: after
            .get(&policy.result_path)
            .map_or_else(|| hash(b""), |seen| seen.hash.clone()),
        policy_violations: &policy_violations,
        ..changed
    };
    Ok(RunResult {
        trace: event.into_trace("residency.trace.v1"),
        exit_code: exit_code(exit),
        timed_out: exit == Exit::TimedOut,
        stdout: stdout.kept,
        stderr: stderr.kept,
        stdout_truncated: stdout.truncated,
        stderr_truncated: stderr.truncated,
        result: result.ok(),
        patch_text: patch.ok(),
        policy_violations,
        remarks,
    })
}
