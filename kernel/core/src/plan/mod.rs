//! What a task and its reward ask for, read into types.
//!
//! Invariant: scoring reads a [`Plan`], never a raw field, so no document can
//! surprise it. Nothing here reads a file or runs a command.

mod policy;
mod reward;
mod signal;
mod test_plan;

use std::collections::BTreeSet;

pub use policy::{AgentPolicy, RunnerProfile};
pub use signal::State;
pub(crate) use signal::{RESERVED_SIGNALS, TESTS};
pub(crate) use test_plan::{
    PYTHON_PROFILE, PYTHON_TOOLS, Phase, TOOL_PLAN_VERSION, TestCommand, TestPlan,
};

use crate::SUBSTRATE_PROFILE;
use crate::field::Field;
use crate::identity::REWARD;
use crate::json::Json;
use crate::refusal::{AdmissionCode, Refusal};
use crate::text::is_signal_id;
use reward::Reward;
use test_plan::UnusablePlan;

/// What admission read from a task and its reward.
#[derive(Debug)]
pub(crate) struct Plan {
    pub reward_id: String,
    pub substrate_profile: String,
    pub required: Vec<String>,
    /// The signals that get a verifier's evidence, sorted.
    pub evidence_signals: Vec<String>,
    pub reward: Reward,
    pub policy: AgentPolicy,
    /// A bad test plan is scored as an error, not refused.
    pub tests: Option<Result<TestPlan, UnusablePlan>>,
}

/// The `required` and `not_applicable` signals of a task.
pub(crate) fn planned_signals(task: &Json) -> Result<[Vec<String>; 2], Refusal> {
    let plan = Field::root("task", task).at("verifier_plan")?;
    Ok([
        plan.at("required")?.list_or_empty(Field::text)?,
        plan.at("not_applicable")?.list_or_empty(Field::text)?,
    ])
}

fn require_signal_ids<'a>(mut names: impl Iterator<Item = &'a str>) -> Result<(), Refusal> {
    match names.find(|name| !is_signal_id(name)) {
        None => Ok(()),
        Some(name) => Err(AdmissionCode::SignalId.because(format_args!(
            "the signal {name:?} does not match [a-z][a-z0-9_]{{0,63}}"
        ))),
    }
}

/// The part of admitting a task that concerns its reward alone.
pub(crate) fn require_sound_reward(reward: &Json) -> Result<(), Refusal> {
    let reward = Reward::read(&Field::root("reward", reward))?;
    require_signal_ids(reward.signals().chain(reward.capped_signals()))
}

impl Plan {
    pub fn read(document: &Json, reward_document: &Json) -> Result<Self, Refusal> {
        let task = Field::root("task", document);
        let substrate_profile = task.at("substrate_profile")?.optional(Field::text)?;
        let [required, not_applicable] = planned_signals(document)?;
        let policy = AgentPolicy::read(&task.at("agent_run_policy")?)?;
        let reward = Reward::read(&Field::root("reward", reward_document))?;

        let planned = required.iter().chain(&not_applicable).map(String::as_str);
        let signals: BTreeSet<&str> = reward.signals().chain(planned).collect();
        require_signal_ids(signals.iter().copied().chain(reward.capped_signals()))?;
        let evidence_signals = signals
            .into_iter()
            .filter(|name| !RESERVED_SIGNALS.contains(name));
        let tests = &document["test_plan"];
        Ok(Self {
            evidence_signals: evidence_signals.map(str::to_owned).collect(),
            reward_id: REWARD.id_of(reward_document),
            substrate_profile: substrate_profile.unwrap_or_else(|| SUBSTRATE_PROFILE.to_owned()),
            required,
            reward,
            policy,
            tests: tests.as_object().map(|_| TestPlan::read(tests)),
        })
    }
}
