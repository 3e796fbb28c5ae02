//! A task's test plan.
//!
//! Invariant: every command has a deadline and a folder inside its copy. The
//! words for a plan that cannot be used enter ids, so they name nothing of a host.

use std::collections::BTreeMap;
use std::time::Duration;

use super::policy;
use crate::field::{Field, Misshapen, Read};
use crate::glob::Glob;
use crate::identity::{command_id, portable_argv};
use crate::json::Json;

pub(crate) const TOOL_PLAN_VERSION: &str = "traaviis.test-plan.v2";
pub(crate) const PYTHON_PROFILE: &str = "residency.python-host.v1";
/// The tools of that profile, which is the only one.
pub(crate) const PYTHON_TOOLS: [&str; 2] = ["python3", "python"];
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// Why a plan gives the state `error` without running.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum UnusablePlan {
    #[error("bad test_plan: {0}")]
    Misshapen(#[from] Misshapen),
    #[error("unsupported test run_policy: {0}")]
    Policy(Misshapen),
}

/// Which tree the commands run on.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Phase {
    Baseline,
    Patched,
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Patched => "patched",
        }
    }
}

#[derive(Debug)]
pub(crate) struct TestCommand {
    pub id: String,
    /// A tool of the plan's toolchain, or a program if the plan has none.
    pub program: String,
    pub args: Vec<String>,
    pub folder: String,
    pub timeout: Duration,
    /// By [`Phase`].
    pub allowed_exit_codes: [Vec<i64>; 2],
}

#[derive(Debug)]
pub(crate) struct TestPlan {
    pub toolchain_profile: Option<String>,
    pub commands: Vec<TestCommand>,
    pub environment: BTreeMap<String, String>,
    pub protected: Vec<Glob>,
}

fn one_or_more<T>(field: &Field, read: impl FnMut(&Field) -> Read<T>) -> Read<Vec<T>> {
    Some(field.list(read)?)
        .filter(|items| !items.is_empty())
        .ok_or_else(|| field.must_be("a list of one or more"))
}

impl TestCommand {
    fn read(command: &Field, names_tool: bool, default_timeout: Duration) -> Read<Self> {
        let cwd = command.at("cwd")?;
        let cwd_as_given = cwd.optional(Field::text)?.unwrap_or_else(|| ".".to_owned());
        let folder = if matches!(&*cwd_as_given, "" | ".") {
            String::new()
        } else {
            cwd.safe_path()?
        };
        let allowed = |phase: Phase| -> Read<Vec<i64>> {
            let codes = |codes: &Field| one_or_more(codes, |code| code.integer());
            let declared = if names_tool {
                command
                    .at(phase.name())?
                    .at("allowed_exit_codes")?
                    .optional(codes)?
            } else {
                None
            };
            Ok(declared.unwrap_or_else(|| vec![0]))
        };
        let (named_by, program, args) = if names_tool {
            let (tool, args) = (
                command.at("tool")?.text()?,
                command.at("args")?.list_or_empty(Field::text)?,
            );
            (
                Json::object([("tool", Json::from(&tool)), ("args", Json::array(&args))]),
                tool,
                args,
            )
        } else {
            let mut argv = one_or_more(&command.at("argv")?, |token| token.text())?;
            (
                Json::object([("argv", portable_argv(&argv))]),
                argv.remove(0),
                argv,
            )
        };
        Ok(Self {
            id: command_id(&named_by.with("cwd", cwd_as_given)),
            program,
            args,
            folder,
            timeout: command
                .at("timeout_seconds")?
                .optional(Field::seconds)?
                .unwrap_or(default_timeout),
            allowed_exit_codes: [allowed(Phase::Baseline)?, allowed(Phase::Patched)?],
        })
    }
}

impl TestPlan {
    pub fn read(document: &Json) -> Result<Self, UnusablePlan> {
        let plan = Field::root("test_plan", document);
        let names_tools = document["test_plan_version"].as_str() == Some(TOOL_PLAN_VERSION);
        let run_policy = plan.at("run_policy")?;
        run_policy.members()?;
        let timeout = run_policy
            .at("timeout_seconds")?
            .optional(Field::seconds)?
            .unwrap_or(DEFAULT_TIMEOUT);
        let read = Self {
            toolchain_profile: names_tools
                .then(|| plan.at("toolchain_profile")?.text())
                .transpose()?,
            commands: one_or_more(&plan.at("commands")?, |command| {
                TestCommand::read(command, names_tools, timeout)
            })?,
            environment: policy::environment(&run_policy)?,
            protected: plan.at("protected_paths")?.list_or_empty(Field::glob)?,
        };
        policy::require_local(&run_policy).map_err(UnusablePlan::Policy)?;
        Ok(read)
    }
}
