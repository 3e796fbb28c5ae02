//! A task with its reward and subject, and the plan that admission makes of them.
//!
//! Invariant: scoring reads a [`Plan`], never a raw field, so no document can
//! surprise it. A task is admitted and hashed once, however many sessions it has.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use super::subject::Subject;
use crate::SUBSTRATE_PROFILE;
use crate::field::Field;
use crate::identity::{Kind, REWARD, SNAPSHOT, TASK};
use crate::json::Json;
use crate::refusal::{AdmissionCode, Refusal};
use crate::runner::AgentPolicy;
use crate::scoring::reward::Reward;
use crate::text::is_signal_id;
use crate::verifiers::{RESERVED_SIGNALS, TestPlan, UnusablePlan};

/// One task, with all that scoring it takes.
#[derive(Debug)]
pub struct Task {
    id: String,
    document: Json,
    reward: Arc<Json>,
    subject: Arc<Subject>,
    plan: OnceLock<Result<Arc<Plan>, Refusal>>,
}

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
pub(super) fn planned_signals(task: &Json) -> Result<[Vec<String>; 2], Refusal> {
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

fn require_own_id(kind: Kind, document: &Json, id: &str) -> Result<(), Refusal> {
    let declared = &document[kind.key];
    if declared.is_null() || declared.as_str() == Some(id) {
        return Ok(());
    }
    Err(AdmissionCode::AdmissionId.because(format_args!(
        "`{}` is {declared}, but the document's id is {id}",
        kind.key
    )))
}

fn require_reference(named: &Json, id: &str) -> Result<(), Refusal> {
    match named.as_str() == Some(id) {
        true => Ok(()),
        false => Err(AdmissionCode::AdmissionBinding
            .because(format_args!("the task names {named}, but was given {id}"))),
    }
}

impl Task {
    /// The task goes by the id that it declares, if any. Admission checks it.
    pub(crate) fn new(document: Json, reward: Arc<Json>, subject: Arc<Subject>) -> Self {
        let id = document[TASK.key]
            .as_str()
            .map_or_else(|| TASK.id_of(&document), str::to_owned);
        Self {
            id,
            document,
            reward,
            subject,
            plan: OnceLock::new(),
        }
    }

    /// The task's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The task document.
    pub fn document(&self) -> &Json {
        &self.document
    }

    /// The reward document.
    pub fn reward(&self) -> &Json {
        &self.reward
    }

    /// The snapshot and content.
    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    pub(crate) fn has_test_plan(&self) -> bool {
        self.document["test_plan"].as_object().is_some()
    }

    pub(crate) fn admit(&self) -> Result<&Arc<Plan>, Refusal> {
        self.plan
            .get_or_init(|| self.read_plan().map(Arc::new))
            .as_ref()
            .map_err(Refusal::clone)
    }

    fn read_plan(&self) -> Result<Plan, Refusal> {
        let task = Field::root("task", &self.document);
        let substrate_profile = task.at("substrate_profile")?.optional(Field::text)?;
        let snapshot_reference = task.at("subject")?.at(SNAPSHOT.key)?;
        let [required, not_applicable] = planned_signals(&self.document)?;
        let policy = AgentPolicy::read(&task.at("agent_run_policy")?)?;
        let reward = Reward::read(&Field::root("reward", &self.reward))?;

        let planned = required.iter().chain(&not_applicable).map(String::as_str);
        let signals: BTreeSet<&str> = reward.signals().chain(planned).collect();
        require_signal_ids(signals.iter().copied().chain(reward.capped_signals()))?;

        let reward_id = REWARD.id_of(&self.reward);
        require_own_id(SNAPSHOT, self.subject.snapshot(), self.subject.id())?;
        require_own_id(REWARD, &self.reward, &reward_id)?;
        require_own_id(TASK, &self.document, &TASK.id_of(&self.document))?;
        self.subject.admit()?;
        require_reference(&self.document[REWARD.key], &reward_id)?;
        require_reference(snapshot_reference.value, self.subject.id())?;

        let evidence_signals = signals
            .into_iter()
            .filter(|name| !RESERVED_SIGNALS.contains(name));
        Ok(Plan {
            evidence_signals: evidence_signals.map(str::to_owned).collect(),
            reward_id,
            substrate_profile: substrate_profile.unwrap_or_else(|| SUBSTRATE_PROFILE.to_owned()),
            required,
            reward,
            policy,
            tests: self
                .has_test_plan()
                .then(|| TestPlan::read(&self.document["test_plan"])),
        })
    }
}
