//! Refusals.
//!
//! Invariant: the vocabulary is closed, a kernel's refusal is relayed and never
//! imitated, and what a client is sent holds no path of the server.

use std::fmt::Display;

use episode_kernel::Json;

/// Why the adapter, or a server in front of it, turned something down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    /// The submission is not an object.
    SubmissionMalformed,
    /// The submission has no version, or another one.
    SubmissionVersion,
    /// The submission has a key too many or too few.
    SubmissionField,
    /// The finding or the patch has the wrong type.
    SubmissionType,
    /// The request around the submission is wrong.
    BadRequest,
    /// The request may come from a web page.
    OriginRefused,
    /// There is no such path.
    NotFound,
    /// The path takes another method.
    MethodNotAllowed,
    /// There is no such tool.
    ToolUnknown,
    /// The session was never opened, is closed or has expired.
    SessionUnknown,
    /// The request came too slowly.
    RequestTimeout,
    /// The body is over the limit.
    BodyTooLarge,
    /// The session is working on a submission.
    SessionBusy,
    /// The session has its episode.
    SessionFinished,
    /// The session's one submission failed.
    SessionFailed,
    /// The key belongs to another submission.
    KeyReused,
    /// A verifier failed, so there is no episode.
    ScoringFailed,
    /// The episode is scored but not on disk.
    PublishFailed,
    /// A limit on sessions, connections or memory is reached.
    Overloaded,
    /// No output folder is named.
    OutputRequired,
    /// The output folder cannot be written.
    OutputUnwritable,
    /// The host is not loopback, and that was not allowed.
    RemoteBindRefused,
    /// A task requires a signal that nothing verifies.
    NoEvidence,
}

impl Code {
    /// The stable spelling.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::SubmissionMalformed => "ORS_SUBMISSION_MALFORMED",
            Self::SubmissionVersion => "ORS_SUBMISSION_VERSION",
            Self::SubmissionField => "ORS_SUBMISSION_FIELD",
            Self::SubmissionType => "ORS_SUBMISSION_TYPE",
            Self::BadRequest => "ORS_BAD_REQUEST",
            Self::OriginRefused => "ORS_ORIGIN_REFUSED",
            Self::NotFound => "ORS_NOT_FOUND",
            Self::MethodNotAllowed => "ORS_METHOD_NOT_ALLOWED",
            Self::ToolUnknown => "ORS_TOOL_UNKNOWN",
            Self::SessionUnknown => "ORS_SESSION_UNKNOWN",
            Self::RequestTimeout => "ORS_REQUEST_TIMEOUT",
            Self::BodyTooLarge => "ORS_BODY_TOO_LARGE",
            Self::SessionBusy => "ORS_SESSION_BUSY",
            Self::SessionFinished => "ORS_SESSION_FINISHED",
            Self::SessionFailed => "ORS_SESSION_FAILED",
            Self::KeyReused => "ORS_KEY_REUSED",
            Self::ScoringFailed => "ORS_SCORING_FAILED",
            Self::PublishFailed => "ORS_PUBLISH_FAILED",
            Self::Overloaded => "ORS_OVERLOADED",
            Self::OutputRequired => "ORS_OUTPUT_REQUIRED",
            Self::OutputUnwritable => "ORS_OUTPUT_UNWRITABLE",
            Self::RemoteBindRefused => "ORS_REMOTE_BIND_REFUSED",
            Self::NoEvidence => "ORS_NO_EVIDENCE",
        }
    }

    /// A refusal with this code and no detail.
    pub fn because(self, message: impl Display) -> Refusal {
        Refusal {
            reason: Reason::Own(self),
            code: self.as_str(),
            message: message.to_string(),
            detail: Json::empty_object(),
            cause: None,
        }
    }
}

/// Whose refusal it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The adapter's.
    Own(Code),
    /// The kernel's, unchanged.
    Relayed(episode_kernel::Code),
}

/// A call that was turned down.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{code}: {message}")]
pub struct Refusal {
    reason: Reason,
    code: &'static str,
    message: String,
    detail: Json,
    cause: Option<Box<str>>,
}

impl Refusal {
    /// Adds a fact to the detail.
    #[must_use]
    pub fn with(mut self, key: &'static str, fact: impl Into<Json>) -> Self {
        self.detail = self.detail.with(key, fact);
        self
    }

    pub(crate) fn caused_by(mut self, cause: impl Display) -> Self {
        self.cause = Some(cause.to_string().into());
        self
    }

    /// The code, to match on.
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// The code's stable spelling.
    pub fn code(&self) -> &'static str {
        self.code
    }

    /// The facts, for programs. It is always an object.
    pub fn detail(&self) -> &Json {
        &self.detail
    }

    /// What went wrong inside, for the operator's log. It may hold paths, so no client is sent it.
    pub fn cause(&self) -> Option<&str> {
        self.cause.as_deref()
    }

    /// `{code, message, detail}`.
    pub fn to_json(&self) -> Json {
        Json::object([
            ("code", Json::literal(self.code)),
            ("message", Json::from(&self.message)),
            ("detail", self.detail.clone()),
        ])
    }
}

impl From<episode_kernel::Refusal> for Refusal {
    fn from(refusal: episode_kernel::Refusal) -> Self {
        Self {
            reason: Reason::Relayed(refusal.kind()),
            code: refusal.code(),
            message: refusal.message().to_owned(),
            detail: refusal.detail().clone(),
            cause: None,
        }
    }
}
