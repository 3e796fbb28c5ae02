//! A session: one attempt at one task.
//!
//! Invariant: a session's id is a random handle. It says nothing of the task,
//! and enters nothing that is scored or stored.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use racelaw_seams::Entropy;

use super::KERNEL_VERSION;
use crate::SUBSTRATE_PROFILE;
use crate::json::Json;
use crate::package::Task;
use crate::plan::{AgentPolicy, Plan};
use crate::refusal::{KernelCode, Refusal};
use crate::scoring::EvaluationRun;
use crate::text::hex;

/// The handle of an open session: `session-` and 32 random hex digits.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SessionId(Arc<str>);

impl SessionId {
    pub(super) fn random<R: Entropy>() -> Self {
        let mut bytes = [0; 16];
        R::fill(&mut bytes);
        Self::from_bytes(&bytes)
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        Self(["session-", &hex(bytes)].concat().into())
    }
}

impl Deref for SessionId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl std::borrow::Borrow<str> for SessionId {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Where a session is in its life. A closed session has no state: it is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SessionState {
    /// It waits for its one scoring.
    Started,
    /// A caller has claimed it, and is scoring it.
    Finalizing,
    /// It has its result.
    Finalized,
    /// Its scoring failed, for good.
    FinalizeFailed,
}

/// Every state's name.
pub const SESSION_STATES: [&str; 4] = ["started", "finalizing", "finalized", "finalize_failed"];

/// The names of the states in which a session can be closed.
pub const SESSION_CLOSEABLE: [&str; 3] = ["started", "finalized", "finalize_failed"];

impl SessionState {
    /// The state's name.
    pub fn as_str(self) -> &'static str {
        SESSION_STATES[self as usize]
    }
}

/// A session, as it was at one moment.
#[derive(Clone, Debug)]
pub struct Session {
    pub(super) id: SessionId,
    pub(super) task: Arc<Task>,
    pub(super) plan: Arc<Plan>,
    pub(super) runnable: bool,
    pub(super) state: SessionState,
    pub(super) result: Option<Arc<EvaluationRun>>,
}

impl Session {
    /// Its handle.
    pub fn id(&self) -> &SessionId {
        &self.id
    }

    /// Its task, with the reward and the content.
    pub fn task(&self) -> &Task {
        &self.task
    }

    /// How a local agent is to be run on it.
    pub fn policy(&self) -> &AgentPolicy {
        &self.plan.policy
    }

    /// Whether every required signal has a verifier. If not, no agent is run.
    pub fn is_runnable(&self) -> bool {
        self.runnable
    }

    /// Its state.
    pub fn state(&self) -> SessionState {
        self.state
    }

    /// Its episode, once it is finalized.
    pub fn result(&self) -> Option<&Arc<EvaluationRun>> {
        self.result.as_ref()
    }

    /// `{session_id, task_id, kernel_version, substrate_profile, state, runnable}`.
    pub fn describe(&self) -> Json {
        (self.with_task().with("state", self.state.as_str()))
            .with("kernel_version", KERNEL_VERSION)
            .with("substrate_profile", SUBSTRATE_PROFILE)
            .with("runnable", self.runnable)
    }

    fn with_task(&self) -> Json {
        Json::object([
            ("session_id", Json::from(&*self.id)),
            ("task_id", self.task.id().into()),
        ])
    }

    fn with_state(&self) -> Json {
        Json::object([
            ("session_id", Json::from(&*self.id)),
            ("state", Json::literal(self.state.as_str())),
        ])
    }

    pub(super) fn require_unclaimed(&self) -> Result<(), Refusal> {
        if self.state == SessionState::Started {
            return Ok(());
        }
        Err(Refusal::kernel(
            KernelCode::SessionState,
            "a session is scored only once",
            self.with_state(),
        ))
    }

    pub(super) fn require_fitting_result(&self, has_result: bool) -> Result<(), Refusal> {
        match (self.runnable, has_result) {
            (true, false) => Err(Refusal::kernel(
                KernelCode::RunResultMissing,
                "a runnable session needs a run result",
                self.with_task(),
            )),
            (false, true) => Err(Refusal::kernel(
                KernelCode::RunResultUnexpected,
                "this session is not runnable, and takes no run result",
                self.with_task(),
            )),
            _ => Ok(()),
        }
    }

    pub(super) fn require_closeable(&self) -> Result<(), Refusal> {
        if SESSION_CLOSEABLE.contains(&self.state.as_str()) {
            return Ok(());
        }
        Err(Refusal::kernel(
            KernelCode::SessionBusy,
            "the session is being scored",
            self.with_state(),
        ))
    }
}
