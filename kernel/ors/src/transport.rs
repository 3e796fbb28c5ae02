//! The way from a client to an adapter.
//!
//! Invariant: a client that is written against [`Transport`] sees the same
//! codes and outputs in process, over a socket and over a simulated network.

use std::sync::Arc;

use episode_kernel::Json;
use racelaw_seams::Disk;

use crate::{Adapter, Call, Handle, Key, Refusal, Seams, random_token};

/// The two dialects in which an adapter is offered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Surface {
    /// `/ors/v1`: the server names sessions, a call may carry a key, and a working session cannot be closed.
    V1,
    /// The Open Reward Standard: the client names sessions, a submission is its
    /// own key, and a working session is closed when its work ends.
    Standard,
}

/// Why a call gave no answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TransportError {
    /// The server said no.
    #[error("{code}: {message}")]
    Refused {
        /// The stable code.
        code: String,
        /// The cause, for people.
        message: String,
        /// The facts. An event stream carries none, and then this is null.
        detail: Json,
    },
    /// No reply came. The call may or may not have taken effect.
    #[error("no reply: {cause}")]
    Lost {
        /// What was seen instead.
        cause: String,
    },
}

impl TransportError {
    /// Reads `{code, message, detail}`.
    pub fn from_json(refusal: &Json) -> Self {
        let text = |key| refusal[key].as_str().unwrap_or_default().to_owned();
        Self::Refused {
            code: text("code"),
            message: text("message"),
            detail: refusal["detail"].clone(),
        }
    }

    /// The code, unless the reply was lost.
    pub fn code(&self) -> Option<&str> {
        match self {
            Self::Refused { code, .. } => Some(code),
            Self::Lost { .. } => None,
        }
    }
}

impl From<Refusal> for TransportError {
    fn from(refusal: Refusal) -> Self {
        Self::from_json(&refusal.to_json())
    }
}

/// What a client can ask of an adapter.
pub trait Transport: Send + Sync {
    /// Opens a session on a task, and returns its name.
    fn open(&self, task_id: &str) -> Result<String, TransportError>;

    /// Calls a tool, and returns its output. [`Surface::Standard`] ignores the call's key.
    fn submit(&self, session: &str, call: &Call) -> Result<Json, TransportError>;

    /// Closes a session.
    fn close(&self, session: &str) -> Result<(), TransportError>;
}

/// An adapter in this process, called on the caller's thread.
pub struct Direct<R: Seams, D: Disk> {
    /// The adapter.
    pub adapter: Arc<Adapter<R, D>>,
    /// The dialect that it is spoken to in.
    pub surface: Surface,
}

impl<R: Seams, D: Disk> Transport for Direct<R, D> {
    fn open(&self, task_id: &str) -> Result<String, TransportError> {
        let session = match self.surface {
            Surface::V1 => self.adapter.open(task_id),
            Surface::Standard => self.adapter.open_as(&random_token::<R>(), task_id),
        };
        Ok(session?.as_str().to_owned())
    }

    fn submit(&self, session: &str, call: &Call) -> Result<Json, TransportError> {
        let (session, key) = match self.surface {
            Surface::V1 => (Handle::Id(session.to_owned()), call.key.clone()),
            Surface::Standard => (Handle::Alias(session.to_owned()), Key::Content),
        };
        let call = Call {
            key,
            ..call.clone()
        };
        Ok(Json::clone(&*self.adapter.submit(&session, call)?))
    }

    fn close(&self, session: &str) -> Result<(), TransportError> {
        match self.surface {
            Surface::V1 => self.adapter.close(&Handle::Id(session.to_owned()))?,
            Surface::Standard => self.adapter.abandon(&Handle::Alias(session.to_owned())),
        }
        Ok(())
    }
}
