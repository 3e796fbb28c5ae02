//! What every episode kernel offers.
//!
//! Invariant: an operation that a kernel does not implement is refused by name.
//! It never passes as a no-op.

use std::sync::Arc;

use super::SessionId;
use crate::json::Json;
use crate::refusal::{KernelCode, Refusal};
use crate::scoring::{EvaluationRun, RunResult, ScoringError};

/// The version of this interface.
pub const KERNEL_VERSION: &str = "traaviis.episode-kernel.v1";

/// The operations, in the order of an episode.
pub const OPERATIONS: [&str; 7] = [
    "list_tasks",
    "start",
    "observe",
    "step",
    "reset",
    "finalize",
    "close",
];

/// Why `finalize` gave no episode.
#[derive(Debug, thiserror::Error)]
pub enum FinalizeError {
    /// The call was refused, and the session is as it was.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// Scoring failed, and the session can never be scored.
    #[error(transparent)]
    Scoring(#[from] ScoringError),
}

impl FinalizeError {
    /// The refusal, unless scoring itself failed.
    pub fn refusal(&self) -> Option<&Refusal> {
        match self {
            Self::Refused(refusal) => Some(refusal),
            Self::Scoring(_) => None,
        }
    }
}

/// The owner of the episodes of one environment.
#[allow(
    unused_variables,
    reason = "the defaults refuse, whatever they are given"
)]
pub trait EpisodeKernel: Send + Sync {
    /// The substrate that this kernel serves.
    fn substrate_profile(&self) -> Option<&str> {
        None
    }

    /// Those of [`OPERATIONS`] that this kernel implements.
    fn supported(&self) -> &[&'static str] {
        &[]
    }

    /// `{kernel_version, substrate_profile, operations}`, and whatever a kernel adds.
    fn describe(&self) -> Json {
        description(self)
    }

    /// The ids of the tasks, sorted.
    fn list_tasks(&self) -> Result<Vec<String>, Refusal> {
        Err(unsupported(self, "list_tasks"))
    }

    /// Opens a session on a task.
    fn start(&self, task_id: &str) -> Result<SessionId, Refusal> {
        Err(unsupported(self, "start"))
    }

    /// What an interactive session shows now.
    fn observe(&self, session_id: &str) -> Result<Json, Refusal> {
        Err(unsupported(self, "observe"))
    }

    /// Takes one action in an interactive session.
    fn step(&self, session_id: &str, action: &Json) -> Result<Json, Refusal> {
        Err(unsupported(self, "step"))
    }

    /// Takes an interactive session back to its start.
    fn reset(&self, session_id: &str) -> Result<Json, Refusal> {
        Err(unsupported(self, "reset"))
    }

    /// Scores a session, once. A run result is given exactly when the session is runnable.
    fn finalize(
        &self,
        session_id: &str,
        run: Option<RunResult>,
    ) -> Result<Arc<EvaluationRun>, FinalizeError> {
        Err(unsupported(self, "finalize").into())
    }

    /// Forgets a session, and says whether there was one.
    fn close(&self, session_id: &str) -> Result<bool, Refusal> {
        Err(unsupported(self, "close"))
    }
}

pub(super) fn description(kernel: &(impl EpisodeKernel + ?Sized)) -> Json {
    let operations = OPERATIONS.map(|name| (name, kernel.supported().contains(&name).into()));
    Json::object([
        ("kernel_version", Json::literal(KERNEL_VERSION)),
        ("substrate_profile", kernel.substrate_profile().into()),
        ("operations", Json::object(operations)),
    ])
}

fn unsupported(kernel: &(impl EpisodeKernel + ?Sized), operation: &'static str) -> Refusal {
    let detail = Json::object([
        ("operation", Json::literal(operation)),
        ("substrate_profile", kernel.substrate_profile().into()),
        ("supported", Json::array(kernel.supported().iter().copied())),
    ]);
    let message = format!("this kernel has no `{operation}`");
    Refusal::kernel(KernelCode::OperationUnsupported, &message, detail)
}
