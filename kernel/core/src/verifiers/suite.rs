//! The `tests` verifier: a plan's commands, before the patch and after it.
//!
//! Invariant: each phase runs once, in a fresh copy, and is judged by exit codes
//! alone. Output is hashed as it streams, and never kept.

use std::io::{self, ErrorKind};

use racelaw_seams::Exit;

use super::tools::{ToolError, Tools};
use super::{Case, Evidence, Verifier, VerifierError};
use crate::identity::Hasher;
use crate::json::Json;
use crate::package::TreeFile;
use crate::plan::{Phase, State, TestCommand, TestPlan};
use crate::process::{Workspace, confine, exit_code, sealed_command};

#[derive(Clone)]
pub(super) struct Suite {
    pub tools: Tools,
    pub confined: bool,
}

impl Default for Suite {
    fn default() -> Self {
        Self {
            tools: Tools::default(),
            confined: true,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Course {
    AsDeclared,
    Otherwise,
    Aborted,
}

/// A command's exit code and the hashes of its streams, or the name of what aborted it.
type Ran = Result<(i64, [String; 2]), &'static str>;

fn launch_failure(error: io::Error) -> io::Result<&'static str> {
    Ok(match error.kind() {
        ErrorKind::Interrupted => return Err(error),
        ErrorKind::NotFound => "FileNotFoundError",
        ErrorKind::PermissionDenied => "PermissionError",
        ErrorKind::NotADirectory => "NotADirectoryError",
        _ => "OSError",
    })
}

fn record(command: &TestCommand, allowed: &[i64], ran: Ran) -> Json {
    let (code, [stdout, stderr]) = match &ran {
        Ok((code, digests)) => (Some(*code), digests.each_ref().map(Json::from)),
        Err(_) => (None, [Json::Null, Json::Null]),
    };
    let members = [
        ("command_id", Json::from(&command.id)),
        ("exit_code", code.into()),
        ("expected_exit_codes", Json::array(allowed.iter().copied())),
        ("stdout_digest", stdout),
        ("stderr_digest", stderr),
    ];
    Json::object(
        members
            .into_iter()
            .chain(ran.err().map(|name| ("error", Json::literal(name)))),
    )
}

impl Suite {
    /// An error is our own failure. The command's is in the result.
    fn run(&self, plan: &TestPlan, test: &TestCommand, workspace: &Workspace) -> io::Result<Ran> {
        let folder = workspace.copy().join(&test.folder);
        let tool = match self.tools.launchable(&test.program, &folder) {
            Ok(tool) => tool,
            Err(error) => return launch_failure(error).map(Err),
        };
        let mut command = sealed_command(&tool.program, &test.args, &folder, &plan.environment);
        if !plan.environment.contains_key("TMPDIR") {
            command.env("TMPDIR", workspace.scratch());
        }
        if self.confined {
            confine::confine(&mut command, workspace, &tool.installation)?;
        }
        let (mut stdout, mut stderr) = (Hasher::default(), Hasher::default());
        match self
            .tools
            .processes
            .run(command, test.timeout, &mut stdout, &mut stderr)
        {
            Ok(Exit::TimedOut) => Ok(Err("TimeoutExpired")),
            Ok(exit) => Ok(Ok((
                exit_code(exit).unwrap_or_default(),
                [stdout.finish(), stderr.finish()],
            ))),
            Err(error) => launch_failure(error).map(Err),
        }
    }

    fn phase<'a>(
        &self,
        plan: &TestPlan,
        phase: Phase,
        files: impl Iterator<Item = TreeFile<'a>>,
    ) -> io::Result<(Course, Json)> {
        let workspace = Workspace::holding(files)?;
        let (mut course, mut records) = (Course::AsDeclared, Vec::new());
        for test in &plan.commands {
            let allowed = &test.allowed_exit_codes[phase as usize];
            let ran = self.run(plan, test, &workspace)?;
            course = match &ran {
                Ok((code, _)) if allowed.contains(code) => course,
                Ok(_) => Course::Otherwise,
                Err(_) => Course::Aborted,
            };
            records.push(record(test, allowed, ran));
            if course == Course::Aborted {
                break;
            }
        }
        Ok((course, Json::Array(records)))
    }
}

impl Verifier for Suite {
    fn version(&self) -> &str {
        "traaviis.tests-impl.v1"
    }

    fn verify(&self, case: &Case<'_>) -> Result<Evidence, VerifierError> {
        let because = |state, reason: &str, detail: Json| {
            Ok(Evidence {
                state,
                detail: detail.with("reason", reason),
            })
        };
        let plan = match &case.plan.tests {
            Some(Ok(plan)) => plan,
            Some(Err(unusable)) => return because(State::Error, &unusable.to_string(), Json::Null),
            None => return Ok(Evidence::of(State::NotApplicable)),
        };
        match self.tools.resolve(plan) {
            Ok(_) => {}
            Err(ToolError::Interrupted) => {
                return Err(io::Error::from(ErrorKind::Interrupted).into());
            }
            Err(error) => {
                return because(
                    State::Error,
                    &format!("toolchain resolution failed: {error}"),
                    Json::Null,
                );
            }
        }

        let (course, records) = self.phase(plan, Phase::Baseline, case.task.subject().files())?;
        let detail = Json::object([(Phase::Baseline.name(), records)]);
        match course {
            Course::Aborted => return because(State::Error, "baseline run failed", detail),
            Course::Otherwise => {
                return because(
                    State::Error,
                    "baseline did not meet its declared expectation",
                    detail,
                );
            }
            Course::AsDeclared => {}
        }
        let Some(tree) = case
            .patched
            .as_ref()
            .and_then(|tree| tree.sparing(&plan.protected).ok())
        else {
            return because(State::Fail, "no patched tree", detail);
        };

        let (course, records) = self.phase(plan, Phase::Patched, tree.files())?;
        let detail = detail.with(Phase::Patched.name(), records);
        match course {
            Course::Aborted => because(State::Error, "patched run failed", detail),
            Course::Otherwise => because(
                State::Fail,
                "patched did not meet its declared expectation",
                detail,
            ),
            Course::AsDeclared => Ok(Evidence {
                state: State::Pass,
                detail,
            }),
        }
    }
}
