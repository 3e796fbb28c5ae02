//! Scoring: from a run result to a receipt.
//!
//! Invariant: each verifier is called once for an episode, and nothing that a
//! candidate sends makes scoring fail. It only lowers the reward.

mod facts;
pub(crate) mod receipt;
mod run_result;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use facts::Facts;
pub use facts::{Ending, Platform};
pub use receipt::Receipt;
pub use run_result::RunResult;
pub(crate) use run_result::TraceEvent;

use crate::answer::{Finding, Patch};
use crate::json::Json;
use crate::package::Task;
use crate::plan::{Plan, RESERVED_SIGNALS, RunnerProfile, State};
use crate::refusal::{AdmissionCode, Refusal};
use crate::verifiers::{Case, Evidence, Toolchain, VerifierError, Verifiers};
use receipt::{Basis, seal_receipt};

/// A verifier could not do its job, so there is no episode.
#[derive(Debug, thiserror::Error)]
#[error("the verifier of `{signal}` failed: {source}")]
pub struct ScoringError {
    /// The signal that was being verified.
    pub signal: String,
    /// The verifier's own error, unchanged.
    pub source: VerifierError,
}

/// All that a receipt refers to.
#[derive(Clone, Debug)]
pub struct Artifacts {
    /// The trace document.
    pub trace: Json,
    /// The finding, which may be empty.
    pub finding: Finding,
    /// The patch, if there was one.
    pub patch: Option<Patch>,
    /// What each verifier found.
    pub evidence: BTreeMap<String, Evidence>,
    /// The agent's output, as far as it was kept.
    pub stdout: Vec<u8>,
    /// The agent's error output, as far as it was kept.
    pub stderr: Vec<u8>,
    /// How the agent ended, and whether its output was cut.
    pub ending: Ending,
    /// The paths that the agent changed against its policy.
    pub policy_violations: Vec<String>,
    /// The run result's remarks.
    pub remarks: Vec<String>,
}

/// A scored episode.
#[derive(Debug)]
pub struct EvaluationRun {
    /// The receipt.
    pub receipt: Receipt,
    /// What it refers to. A session that was not runnable has nothing.
    pub artifacts: Option<Artifacts>,
    /// The task that was attempted.
    pub task: Arc<Task>,
}

pub(crate) struct Scorer {
    pub platform: Platform,
    pub toolchain: Option<Toolchain>,
    pub profile: RunnerProfile,
    pub verifiers: Verifiers,
}

impl Scorer {
    pub fn admit<'a>(&self, task: &'a Task) -> Result<&'a Arc<Plan>, Refusal> {
        let plan = task.admit()?;
        match &plan.policy.unsupported {
            Some(cause) if self.profile == RunnerProfile::Local => {
                Err(AdmissionCode::PolicyUnsupported.because(cause))
            }
            _ => Ok(plan),
        }
    }

    pub fn unanswerable<'a>(&self, task: &Task, plan: &'a Plan) -> Vec<&'a str> {
        let required = plan.required.iter().map(String::as_str);
        required
            .filter(|signal| {
                !RESERVED_SIGNALS.contains(signal) && self.verifiers.wired(signal, task).is_none()
            })
            .collect()
    }

    /// Scores `run`. With none, the receipt says that the task could not be run.
    pub fn score(
        &self,
        task: &Arc<Task>,
        plan: &Plan,
        run: Option<RunResult>,
    ) -> Result<EvaluationRun, ScoringError> {
        let version = |signal: &str| {
            self.verifiers
                .wired(signal, task)
                .map(|verifier| verifier.version())
        };
        let Some(run) = run else {
            let basis = Basis::NotRunnable(self.unanswerable(task, plan));
            let receipt = seal_receipt(task, plan, &version, basis);
            return Ok(EvaluationRun {
                receipt,
                artifacts: None,
                task: task.clone(),
            });
        };
        let mut artifacts = Artifacts {
            ending: self.profile.ending_of(run.ending()),
            trace: run.trace,
            finding: Finding::from_result(run.result),
            patch: run.patch_text.and_then(Patch::new),
            evidence: BTreeMap::new(),
            stdout: run.stdout,
            stderr: run.stderr,
            policy_violations: run.policy_violations,
            remarks: run.remarks,
        };
        artifacts.evidence = gather_evidence(
            &self.verifiers,
            task,
            plan,
            self.profile,
            &artifacts,
            |_| true,
        )?;
        let toolchain = self
            .toolchain
            .clone()
            .or_else(|| self.verifiers.toolchain(plan))
            .unwrap_or_default();
        let facts = Facts {
            profile: self.profile,
            platform: &self.platform,
            toolchain: &toolchain,
        };
        let receipt = seal_receipt(task, plan, &version, Basis::Run(&artifacts, facts));
        Ok(EvaluationRun {
            receipt,
            artifacts: Some(artifacts),
            task: task.clone(),
        })
    }
}

/// Calls the verifier of each evidence signal that is `in_use`, once.
pub(crate) fn gather_evidence(
    verifiers: &Verifiers,
    task: &Task,
    plan: &Plan,
    profile: RunnerProfile,
    answer: &Artifacts,
    in_use: impl Fn(&str) -> bool,
) -> Result<BTreeMap<String, Evidence>, ScoringError> {
    let case = Case::new(task, plan, &answer.finding, answer.patch.as_ref());
    let spoiled = profile.spoils(&answer.ending, &plan.policy);
    let mut gathered = BTreeMap::new();
    for signal in &plan.evidence_signals {
        let mut evidence = match verifiers.wired(signal, task).filter(|_| in_use(signal)) {
            Some(verifier) => verifier.verify(&case).map_err(|source| ScoringError {
                signal: signal.clone(),
                source,
            })?,
            None => Evidence::of(State::NotApplicable),
        };
        if spoiled {
            evidence.state = State::Error;
        }
        gathered.insert(signal.clone(), evidence);
    }
    Ok(gathered)
}
