//! The client's refusals.
//!
//! Invariant: the codes are a closed list, and no message holds the bearer or the endpoint as it
//! was typed.

use thiserror::Error;

use crate::{Cause, EndpointRule, Identity};

/// A refusal, and what the client was doing. It displays as `<code>: <message>`.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[error("{}: {refusal}", refusal.code())]
pub struct Error {
    /// What was refused, and why.
    pub refusal: Refusal,
    /// The tool that was being called, if any.
    pub tool: Option<String>,
    /// Whether the refusal came from an acquisition made on behalf of a call.
    pub recovering: bool,
}

/// Why the client refused. It displays as the message alone.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum Refusal {
    /// The endpoint breaks a rule.
    #[error("{0}")]
    EndpointRefused(EndpointRule),
    /// The bearer cannot go in a header.
    #[error("the bearer must hold only visible ASCII, with no spaces or line ends")]
    BearerInvalid,
    /// The expected identity does not normalise.
    #[error(
        "an identity is `@` and 1 to 100 letters, digits, `.`, `_` or `-`, \
         and its name starts with a letter or digit"
    )]
    IdentityInvalid,
    /// The call began before `init`, or after `close`.
    #[error("the client is new or closed, so call `init` first")]
    NotInitialized,
    /// The operation was overtaken. No tool ran.
    #[error("the client was closed or initialised again in the meantime")]
    Closed,
    /// The open or the proof got HTTP 401 or 403.
    #[error("the plane answered HTTP {status}: {}", match bearer_sent {
        true => "it refused the bearer",
        false => "it wants a bearer, and none was given",
    })]
    Unauthorized {
        /// 401 or 403.
        status: u16,
        /// Whether the client has a bearer.
        bearer_sent: bool,
    },
    /// The open failed.
    #[error("no session could be opened ({0})")]
    Unreachable(Cause),
    /// The proof call failed.
    #[error("the identity proof got no answer ({0})")]
    ProofFailed(Cause),
    /// The proof named nobody.
    #[error("the plane's answer to `list_permissions` names no identity")]
    IdentityMissing,
    /// The proof named somebody else.
    #[error("expected to be {expected}, but the plane says {proven}")]
    IdentityMismatch {
        /// Who the client was told to be.
        expected: Identity,
        /// Who the plane says it is.
        proven: String,
    },
    /// The session was gone, and the call had spent its one recovery. The tool did not run.
    #[error("the new session was lost as well, and the tool did not run")]
    SessionLost,
    /// The tool may or may not have run.
    #[error("the call failed ({0}); it may have run, so it was not replayed")]
    Ambiguous(Cause),
    /// The tool answered with this error.
    #[error("{0}")]
    ToolError(String),
    /// The tool answered with no usable payload.
    #[error("the tool's result holds no JSON payload of the expected shape")]
    MalformedPayload,
}

impl Refusal {
    /// The stable code.
    pub fn code(&self) -> &'static str {
        match self {
            Self::EndpointRefused(_) => "endpoint-refused",
            Self::BearerInvalid => "bearer-invalid",
            Self::IdentityInvalid => "identity-invalid",
            Self::NotInitialized => "not-initialized",
            Self::Closed => "closed",
            Self::Unauthorized { .. } => "unauthorized",
            Self::Unreachable(_) => "unreachable",
            Self::ProofFailed(_) => "proof-failed",
            Self::IdentityMissing => "identity-missing",
            Self::IdentityMismatch { .. } => "identity-mismatch",
            Self::SessionLost => "session-lost",
            Self::Ambiguous(_) => "ambiguous",
            Self::ToolError(_) => "tool-error",
            Self::MalformedPayload => "malformed-payload",
        }
    }
}

impl Error {
    /// The stable code.
    pub fn code(&self) -> &'static str {
        self.refusal.code()
    }

    /// The transport's cause, if a request failed.
    pub fn cause(&self) -> Option<Cause> {
        match self.refusal {
            Refusal::Unauthorized { status, .. } => Some(Cause::Http(status)),
            Refusal::Unreachable(cause)
            | Refusal::ProofFailed(cause)
            | Refusal::Ambiguous(cause) => Some(cause),
            _ => None,
        }
    }

    /// Whether the plane answered the proof, but not as the expected identity.
    pub fn is_binding_failure(&self) -> bool {
        matches!(
            self.refusal,
            Refusal::IdentityMissing | Refusal::IdentityMismatch { .. }
        )
    }

    pub(crate) fn in_tool(self, tool: &str) -> Self {
        let tool = Some(tool.to_owned());
        Self { tool, ..self }
    }

    pub(crate) fn while_recovering(refusal: Refusal) -> Self {
        Self {
            recovering: true,
            ..refusal.into()
        }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self {
            refusal,
            tool: None,
            recovering: false,
        }
    }
}
