//! Refusals.
//!
//! Invariant: the vocabulary is closed, and a refusal changes nothing. In
//! particular it never uses up a session's one scoring.

use crate::json::Json;

/// Why the kernel refused a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelCode {
    /// This kernel does not implement the operation.
    OperationUnsupported,
    /// The manifest names another substrate.
    SubstrateUnsupported,
    /// A task's reward is not among those given.
    RewardUnresolved,
    /// A task has no id, and none can be derived.
    TaskUnidentified,
    /// The task is not in the catalog.
    TaskUnknown,
    /// The session was never opened, or is closed.
    SessionUnknown,
    /// The session has had its one scoring, or is having it.
    SessionState,
    /// A runnable session needs a run result.
    RunResultMissing,
    /// A session that is not runnable takes no run result.
    RunResultUnexpected,
    /// The session is being scored, and cannot be closed.
    SessionBusy,
}

impl KernelCode {
    /// The stable spelling.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::OperationUnsupported => "KERNEL_OPERATION_UNSUPPORTED",
            Self::SubstrateUnsupported => "KERNEL_SUBSTRATE_UNSUPPORTED",
            Self::RewardUnresolved => "KERNEL_REWARD_UNRESOLVED",
            Self::TaskUnidentified => "KERNEL_TASK_UNIDENTIFIED",
            Self::TaskUnknown => "KERNEL_TASK_UNKNOWN",
            Self::SessionUnknown => "KERNEL_SESSION_UNKNOWN",
            Self::SessionState => "KERNEL_SESSION_STATE",
            Self::RunResultMissing => "KERNEL_RUN_RESULT_MISSING",
            Self::RunResultUnexpected => "KERNEL_RUN_RESULT_UNEXPECTED",
            Self::SessionBusy => "KERNEL_SESSION_BUSY",
        }
    }
}

/// Why a package, a task or a session was not admitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AdmissionCode {
    /// There is no `environment.json`.
    EnvMissing,
    /// `environment.json` is not a manifest.
    EnvMalformed,
    /// The substrate is known, but has no episodes.
    SubstrateNotEvaluable,
    /// The substrate is not known.
    UnknownSubstrate,
    /// A list in the manifest does not ascend.
    ManifestNoncanonical,
    /// The manifest does not match its id.
    ReopenEnvId,
    /// A reward cannot be read.
    ReopenReward,
    /// A reward does not match its id.
    ReopenRewardId,
    /// A task cannot be read.
    ReopenTask,
    /// A task does not match its id.
    ReopenTaskId,
    /// The snapshot cannot be read.
    ReopenSubject,
    /// The snapshot does not match its id.
    ReopenSubjectId,
    /// A sealed mode is neither `0644` nor `0755`.
    SubjectModeNoncanonical,
    /// The files on disk are not the sealed ones.
    ReopenSubjectBytes,
    /// The content is not what the snapshot describes.
    AdmissionSubject,
    /// A task names a reward that is not listed.
    ClosureReward,
    /// A task names another snapshot.
    ClosureSubjectBinding,
    /// A task requires a signal that it cannot have.
    ClosureVerifier,
    /// A test plan names no runner profile.
    ClosureRunPolicy,
    /// A split names a task that is not listed.
    ClosureSplit,
    /// A field has the wrong shape.
    DocumentMalformed,
    /// A signal's name is not a signal id.
    SignalId,
    /// A declared id is not the document's own.
    AdmissionId,
    /// A task names another reward or snapshot than it was given.
    AdmissionBinding,
    /// The local runner cannot honour the task's policy.
    PolicyUnsupported,
    /// The kernel has as many sessions as it allows.
    SessionLimit,
    /// The package has no such split.
    SplitUnknown,
    /// The signal's verifier cannot be replaced.
    VerifierReserved,
    /// There are tests to run, and this host cannot confine them.
    ConfinementUnavailable,
}

impl AdmissionCode {
    /// The stable spelling.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::EnvMissing => "ENV_MISSING",
            Self::EnvMalformed => "ENV_MALFORMED",
            Self::SubstrateNotEvaluable => "SUBSTRATE_NOT_EVALUABLE",
            Self::UnknownSubstrate => "UNKNOWN_SUBSTRATE",
            Self::ManifestNoncanonical => "MANIFEST_NONCANONICAL",
            Self::ReopenEnvId => "REOPEN_ENV_ID",
            Self::ReopenReward => "REOPEN_REWARD",
            Self::ReopenRewardId => "REOPEN_REWARD_ID",
            Self::ReopenTask => "REOPEN_TASK",
            Self::ReopenTaskId => "REOPEN_TASK_ID",
            Self::ReopenSubject => "REOPEN_SUBJECT",
            Self::ReopenSubjectId => "REOPEN_SUBJECT_ID",
            Self::SubjectModeNoncanonical => "SUBJECT_MODE_NONCANONICAL",
            Self::ReopenSubjectBytes => "REOPEN_SUBJECT_BYTES",
            Self::AdmissionSubject => "ADMISSION_SUBJECT",
            Self::ClosureReward => "CLOSURE_REWARD",
            Self::ClosureSubjectBinding => "CLOSURE_SUBJECT_BINDING",
            Self::ClosureVerifier => "CLOSURE_VERIFIER",
            Self::ClosureRunPolicy => "CLOSURE_RUN_POLICY",
            Self::ClosureSplit => "CLOSURE_SPLIT",
            Self::DocumentMalformed => "DOCUMENT_MALFORMED",
            Self::SignalId => "SIGNAL_ID",
            Self::AdmissionId => "ADMISSION_ID",
            Self::AdmissionBinding => "ADMISSION_BINDING",
            Self::PolicyUnsupported => "POLICY_UNSUPPORTED",
            Self::SessionLimit => "SESSION_LIMIT",
            Self::SplitUnknown => "SPLIT_UNKNOWN",
            Self::VerifierReserved => "VERIFIER_RESERVED",
            Self::ConfinementUnavailable => "CONFINEMENT_UNAVAILABLE",
        }
    }

    pub(crate) fn because(self, message: impl ToString) -> Refusal {
        Refusal {
            kind: Code::Admission(self),
            message: message.to_string(),
            detail: Json::empty_object(),
        }
    }
}

/// Any refusal's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    /// One of the kernel's own ten.
    Kernel(KernelCode),
    /// One of admission's.
    Admission(AdmissionCode),
}

/// A call that was turned down, and changed nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("[{}] {message}", self.code())]
pub struct Refusal {
    kind: Code,
    message: String,
    detail: Json,
}

impl Refusal {
    pub(crate) fn kernel(code: KernelCode, message: &str, detail: Json) -> Self {
        Self {
            kind: Code::Kernel(code),
            message: message.to_owned(),
            detail,
        }
    }

    /// The code, to match on.
    pub fn kind(&self) -> Code {
        self.kind
    }

    /// The code's stable spelling.
    pub fn code(&self) -> &'static str {
        match self.kind {
            Code::Kernel(code) => code.as_str(),
            Code::Admission(code) => code.as_str(),
        }
    }

    /// The cause, for people.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The facts, for programs. It is always an object.
    pub fn detail(&self) -> &Json {
        &self.detail
    }

    /// `{code, message, detail}`.
    pub fn to_json(&self) -> Json {
        Json::object([
            ("code", Json::literal(self.code())),
            ("message", self.message().into()),
            ("detail", self.detail.clone()),
        ])
    }

    /// The same refusal, said of one file or task.
    pub(crate) fn within(mut self, place: &str) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }
}
