//! The receipt.
//!
//! Invariant: [`seal_receipt`] makes every receipt, in scoring, publishing and
//! replay alike, and its fields follow from its arguments alone.

use super::{Artifacts, Facts};
use crate::answer::Patch;
use crate::identity::{EPISODE, digest};
use crate::json::Json;
use crate::package::Task;
use crate::plan::{Plan, RESERVED_SIGNALS, State};
use crate::verifiers::EVIDENCE_VERSION;

/// The version of the receipt format.
pub(crate) const RECEIPT_VERSION: &str = "traaviis.episode.v1";

/// The sealed outcome of an episode.
#[derive(Clone, Debug, PartialEq)]
pub struct Receipt(Json);

impl Receipt {
    /// The receipt document.
    pub fn document(&self) -> &Json {
        &self.0
    }

    /// The episode's id, which covers every other field.
    pub fn episode_id(&self) -> &str {
        self.0[EPISODE.key].as_str().unwrap_or_default()
    }

    /// The reward, unless the episode could not be judged.
    pub fn reward(&self) -> Option<f64> {
        self.0["reward"].as_f64()
    }

    /// `ok`, `invalid` or `error`.
    pub fn status(&self) -> &str {
        self.0["status"].as_str().unwrap_or_default()
    }

    /// `valid` or `invalid`.
    pub fn validity(&self) -> &str {
        self.0["validity"].as_str().unwrap_or_default()
    }
}

/// What a receipt is made from.
pub(crate) enum Basis<'a> {
    /// These required signals have no verifier, so nothing was run.
    NotRunnable(Vec<&'a str>),
    Run(&'a Artifacts, Facts<'a>),
}

/// The reward and the status. The first case that applies decides.
fn judge(plan: &Plan, artifacts: &Artifacts) -> (Option<f64>, &'static str) {
    let state_of = |signal: &str| match artifacts.evidence.get(signal) {
        Some(evidence) => Some(evidence.state),
        None => RESERVED_SIGNALS
            .contains(&signal)
            .then_some(State::NotApplicable),
    };
    if !artifacts.policy_violations.is_empty() {
        (Some(0.0), "invalid")
    } else if artifacts
        .evidence
        .values()
        .any(|evidence| evidence.state == State::Error)
    {
        (None, "error")
    } else if plan
        .required
        .iter()
        .any(|signal| state_of(signal) == Some(State::NotApplicable))
    {
        (None, "invalid")
    } else {
        (Some(plan.reward.total(state_of)), "ok")
    }
}

/// `version` gives the implementation that answers a signal, if any does.
pub(crate) fn seal_receipt<'a>(
    task: &Task,
    plan: &Plan,
    version: &dyn Fn(&str) -> Option<&'a str>,
    basis: Basis,
) -> Receipt {
    let (artifacts, facts, inapplicable) = match &basis {
        Basis::NotRunnable(signals) => (None, Json::Null, &signals[..]),
        Basis::Run(artifacts, facts) => (
            Some(*artifacts),
            facts.to_json(&artifacts.ending),
            &RESERVED_SIGNALS[..],
        ),
    };
    let (reward, status) = artifacts.map_or((None, "invalid"), |artifacts| judge(plan, artifacts));
    let evidence = || artifacts.iter().flat_map(|artifacts| &artifacts.evidence);

    let states = (evidence().map(|(signal, evidence)| (signal.as_str(), evidence.state)))
        .chain(
            inapplicable
                .iter()
                .map(|signal| (*signal, State::NotApplicable)),
        )
        .map(|(signal, state)| (signal.to_owned(), Json::literal(state.as_str())));
    let digests = evidence().map(|(signal, evidence)| {
        let digest = digest(&evidence.document(signal)).into();
        (
            signal.clone(),
            Json::object([
                ("digest", digest),
                ("format", Json::literal(EVIDENCE_VERSION)),
            ]),
        )
    });
    let versions = plan.evidence_signals.iter().map(|signal| {
        let contract = plan.reward.contract(signal).into();
        (
            signal.clone(),
            Json::object([
                ("contract", contract),
                ("implementation", version(signal).into()),
            ]),
        )
    });
    let outputs = Json::object([
        (
            "finding_id",
            artifacts.map(|artifacts| artifacts.finding.id()).into(),
        ),
        (
            "patch_id",
            artifacts
                .and_then(|artifacts| artifacts.patch.as_ref())
                .map(Patch::id)
                .into(),
        ),
    ]);

    Receipt(
        EPISODE.seal(Json::object([
            ("episode_version", Json::literal(RECEIPT_VERSION)),
            ("execution_facts", facts),
            ("outputs", outputs),
            ("replayability", Json::literal("verification")),
            ("reward", reward.into()),
            ("reward_id", Json::from(&plan.reward_id)),
            ("status", Json::literal(status)),
            (
                "subject",
                Json::object([("snapshot_id", task.subject().id().into())]),
            ),
            ("substrate_profile", Json::from(&plan.substrate_profile)),
            ("task_id", task.id().into()),
            (
                "trace_id",
                artifacts
                    .map(|artifacts| artifacts.trace["trace_id"].clone())
                    .into(),
            ),
            (
                "validity",
                Json::literal(if status == "ok" { "valid" } else { "invalid" }),
            ),
            ("verification", Json::object(states)),
            ("verification_evidence", Json::object(digests)),
            ("verifier_versions", Json::object(versions)),
        ])),
    )
}
