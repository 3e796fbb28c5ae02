//! Why a launch fails. Each message says what to fix.

use thiserror::Error;

use super::HostError;
use crate::Identity;

/// A launch's refusal.
#[derive(Debug, Error)]
pub enum LaunchError {
    /// The supplied process bearer is not well formed.
    #[error(
        "the process bearer must be 32 bytes in unpadded base64url (43 characters); \
         leave it empty to have one generated"
    )]
    BearerInvalid,
    /// No identity source gave a usable login.
    #[error("no identity source gave a valid GitHub login; set one, or sign in")]
    ViewerUnresolved,
    /// The host graph has no agent of this name.
    #[error("the host graph has no AgentIdentity node {0}; add it, or sign in as another agent")]
    ViewerUnknown(Identity),
    /// The host graph could not be opened, made ready or read.
    #[error("the host graph failed ({0}); repair it, or set a plane base")]
    Graph(HostError),
    /// Another process has the port.
    #[error("port {0} is held by a process that {1}; stop it, or choose another port")]
    PortOccupied(u16, Incumbent),
    /// The wiring step failed.
    #[error("wiring the adapters failed ({0}); check the host's configuration")]
    Wiring(HostError),
    /// Listening failed, and not because the port is in use.
    #[error("listening on loopback failed ({0}); choose another port")]
    Listen(std::io::Error),
    /// The probe could not be made.
    #[error("the port is in use and could not be probed ({0}); choose another port")]
    Probe(HostError),
    /// The client refused.
    #[error("{}", .0.refusal)]
    Client(#[from] crate::Error),
}

/// Why the process that has the port cannot be reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Incumbent {
    /// It did not answer.
    #[error("does not answer")]
    Unreachable,
    /// It answered 401.
    #[error("refuses this process bearer")]
    Unauthorized,
    /// It answered with another status outside 2xx.
    #[error("answers HTTP {0}")]
    Status(u16),
    /// Its answer is not JSON.
    #[error("does not answer in JSON")]
    NotJson,
    /// It serves somebody else.
    #[error("serves another viewer")]
    OtherViewer,
}

impl LaunchError {
    /// The stable code.
    pub fn code(&self) -> &'static str {
        match self {
            Self::BearerInvalid => "launch-bearer-invalid",
            Self::ViewerUnresolved => "viewer-unresolved",
            Self::ViewerUnknown(_) => "viewer-unknown",
            Self::Graph(_) => "graph-unavailable",
            Self::PortOccupied(..) => "port-occupied",
            Self::Wiring(_) | Self::Listen(_) | Self::Probe(_) => "startup-failed",
            Self::Client(error) => error.code(),
        }
    }
}
