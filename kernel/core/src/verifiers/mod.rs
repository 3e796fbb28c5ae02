//! Verifiers: each judges an answer on one signal.
//!
//! Invariant: a verifier sees the task and the answer, and nothing of the
//! session or its caller. The three that are always wired cannot be replaced.

mod builtin;
mod citation;
mod suite;
mod toolchain;
mod tools;

use std::collections::BTreeMap;
use std::sync::Arc;

use racelaw_seams::Processes;

pub use citation::{CitationError, check_citations};
pub use toolchain::Toolchain;

use crate::answer::{Finding, Patch};
use crate::diff::{self, PatchedTree};
use crate::json::Json;
use crate::package::Task;
use crate::plan::{Plan, RESERVED_SIGNALS, State, TESTS};
use crate::process::confine;
use crate::refusal::{AdmissionCode, Refusal};
use crate::text::is_signal_id;
use suite::Suite;

pub(crate) const EVIDENCE_VERSION: &str = "traaviis.verifier-evidence.v1";

/// A state, and the facts behind it.
#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    /// The conclusion.
    pub state: State,
    /// An object. It enters the episode's id, so it should be the same on every run.
    pub detail: Json,
}

impl Evidence {
    /// A state with no detail.
    pub fn of(state: State) -> Self {
        Self {
            state,
            detail: Json::empty_object(),
        }
    }

    pub(crate) fn document(&self, signal: &str) -> Json {
        Json::object([
            ("detail", self.detail.clone()),
            ("evidence_version", Json::literal(EVIDENCE_VERSION)),
            ("signal", signal.into()),
            ("state", Json::literal(self.state.as_str())),
        ])
    }
}

/// What a verifier is given.
pub struct Case<'a> {
    /// The task, with its snapshot and original content.
    pub task: &'a Task,
    /// The finding.
    pub finding: &'a Finding,
    /// The patch, if there is one.
    pub patch: Option<&'a Patch>,
    /// The content with the patch applied, if it applies.
    pub patched: Option<PatchedTree<'a>>,
    plan: &'a Plan,
}

impl<'a> Case<'a> {
    pub(crate) fn new(
        task: &'a Task,
        plan: &'a Plan,
        finding: &'a Finding,
        patch: Option<&'a Patch>,
    ) -> Self {
        let patched = patch.and_then(|patch| diff::apply(patch.text(), task.subject()).ok());
        Self {
            task,
            finding,
            patch,
            patched,
            plan,
        }
    }
}

/// A verifier's own failure, as opposed to the answer's.
pub type VerifierError = Box<dyn std::error::Error + Send + Sync>;

/// A judge of one signal.
pub trait Verifier: Send + Sync {
    /// The version of this implementation. Receipts seal it, and a replay needs the same one.
    fn version(&self) -> &str;

    /// Judges one answer. An error fails the session and yields no episode.
    fn verify(&self, case: &Case<'_>) -> Result<Evidence, VerifierError>;
}

/// The verifiers of a kernel or a replay. By default these are the built-in
/// ones, and tests are real processes that run confined.
#[derive(Clone, Default)]
pub struct Verifiers {
    injected: BTreeMap<String, Arc<dyn Verifier>>,
    suite: Suite,
}

impl Verifiers {
    /// Adds a verifier of one's own for `signal`.
    pub fn with(mut self, signal: &str, verifier: Arc<dyn Verifier>) -> Result<Self, Refusal> {
        if !is_signal_id(signal) {
            return Err(
                AdmissionCode::SignalId.because(format_args!("{signal:?} is not a signal id"))
            );
        }
        if builtin::always_wired(signal).is_some() || RESERVED_SIGNALS.contains(&signal) {
            return Err(AdmissionCode::VerifierReserved.because(format_args!(
                "the verifier of `{signal}` cannot be replaced"
            )));
        }
        self.injected.insert(signal.to_owned(), verifier);
        Ok(self)
    }

    /// Runs test commands, and so candidates' code, with all of our own rights.
    #[must_use]
    pub fn unconfined(mut self) -> Self {
        self.suite.confined = false;
        self
    }

    /// Finds tools and runs test commands through `processes`.
    #[must_use]
    pub fn running_on(mut self, processes: Arc<dyn Processes>) -> Self {
        self.suite.tools = tools::Tools::on(processes);
        self
    }

    pub(crate) fn wired(&self, signal: &str, task: &Task) -> Option<&dyn Verifier> {
        match self.injected.get(signal) {
            Some(verifier) => Some(&**verifier),
            None if signal == TESTS && task.has_test_plan() => Some(&self.suite),
            None => builtin::always_wired(signal),
        }
    }

    /// The toolchain that a task's test plan resolves to here.
    pub(crate) fn toolchain(&self, plan: &Plan) -> Option<Toolchain> {
        self.suite
            .tools
            .toolchain(plan.tests.as_ref()?.as_ref().ok()?)
    }

    fn runs_suite_of(&self, task: &Task) -> bool {
        task.has_test_plan() && !self.injected.contains_key(TESTS)
    }

    pub(crate) fn require_confinement(&self, task: &Task) -> Result<(), Refusal> {
        if !(self.runs_suite_of(task) && self.suite.confined) {
            return Ok(());
        }
        confine::check_host().map_err(|cause| {
            let advice = "pass --unconfined to run candidates' code with your own rights";
            AdmissionCode::ConfinementUnavailable.because(format_args!(
                "test commands cannot be confined here ({cause}); {advice}"
            ))
        })
    }

    /// The first tool that a task's tests need and this host lacks.
    pub(crate) fn missing_tool<'a>(&self, task: &Task, plan: &'a Plan) -> Option<&'a str> {
        let tests = plan
            .tests
            .as_ref()?
            .as_ref()
            .ok()
            .filter(|_| self.runs_suite_of(task))?;
        self.suite.tools.first_missing(tests)
    }
}
