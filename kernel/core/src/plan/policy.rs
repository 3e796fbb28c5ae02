//! Run policies: what a task lets a command do.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::field::{Field, Misshapen, Read};
use crate::glob::Glob;

/// Where run results come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunnerProfile {
    /// An agent that this host runs.
    Local,
    /// A finished answer that was sent in. Nothing was run to make it.
    Submission,
}

impl RunnerProfile {
    /// The name that receipts carry.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Local => "residency.trusted-local.v1",
            Self::Submission => "traaviis.ors-submission.v1",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        [Self::Local, Self::Submission]
            .into_iter()
            .find(|profile| profile.as_str() == name)
    }
}

/// A task's `agent_run_policy`, with its defaults filled in.
#[derive(Clone, Debug)]
pub struct AgentPolicy {
    /// The agent's whole environment. It never holds `PATH`.
    pub environment: BTreeMap<String, String>,
    /// Where the agent writes its finding.
    pub result_path: String,
    /// Where the agent writes its diff.
    pub patch_path: String,
    /// How long the agent may run.
    pub timeout: Duration,
    /// How much of each stream is kept.
    pub max_output_bytes: usize,
    /// The exit codes of a run that can be judged.
    pub allowed_exit_codes: Vec<i64>,
    writable: Vec<(String, Glob)>,
    /// What the local runner cannot honour.
    pub(crate) unsupported: Option<Misshapen>,
}

pub(super) fn environment(policy: &Field) -> Read<BTreeMap<String, String>> {
    let variables = policy
        .at("environment")?
        .optional(Field::members)?
        .unwrap_or_default();
    let variables = variables.iter().filter(|(name, _)| *name != "PATH");
    variables
        .map(|(name, value)| Ok((name.to_string(), value.text()?)))
        .collect()
}

/// Requires a policy to ask for nothing that the local runner does not give.
pub(super) fn require_local(policy: &Field) -> Read<()> {
    for (key, offered) in [
        ("runner_profile", RunnerProfile::Local.as_str()),
        ("network", "unrestricted"),
    ] {
        let asked = policy.at(key)?;
        if !asked.value.is_null() && asked.value.as_str() != Some(offered) {
            return Err(asked.must_be(offered));
        }
    }
    Ok(())
}

impl AgentPolicy {
    pub(super) fn read(policy: &Field) -> Read<Self> {
        let path = |key, default: &str| -> Read<String> {
            Ok(policy
                .at(key)?
                .optional(Field::safe_path)?
                .unwrap_or_else(|| default.to_owned()))
        };
        let writable = policy
            .at("writable_paths")?
            .optional(|paths| paths.list(Field::text))?;
        let writable = writable.unwrap_or_else(|| vec![".".to_owned()]);
        let allowed_exit_codes = policy
            .at("allowed_exit_codes")?
            .optional(|codes| codes.list(Field::integer))?;
        Ok(Self {
            environment: environment(policy)?,
            result_path: path("result_path", "result.json")?,
            patch_path: path("patch_path", "candidate.patch")?,
            timeout: policy
                .at("timeout_seconds")?
                .optional(Field::seconds)?
                .unwrap_or(Duration::from_secs(3600)),
            max_output_bytes: policy
                .at("max_output_bytes")?
                .optional(Field::count)?
                .unwrap_or(4 << 20),
            allowed_exit_codes: allowed_exit_codes.unwrap_or_else(|| vec![0]),
            writable: writable
                .into_iter()
                .map(|entry| (entry.clone(), Glob::new(&entry)))
                .collect(),
            unsupported: require_local(policy).err(),
        })
    }

    /// Whether the agent may create, change or delete `path`.
    pub(crate) fn allows_writing(&self, path: &str) -> bool {
        self.writable.iter().any(|(entry, glob)| {
            matches!(entry.as_str(), "." | "./")
                || glob.matches(path)
                || (entry.ends_with('/') && path.starts_with(entry))
        })
    }
}
