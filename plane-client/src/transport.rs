//! The transport seam: whole sessions, and the ways that they fail.
//!
//! Invariant: a fault holds no text that came from the plane, so it is always safe to show.

use serde_json::{Map, Value};
use thiserror::Error;

/// The arguments of a tool.
pub type Arguments = Map<String, Value>;

/// A way to reach one plane. It never retries, and sets no time limit of its own.
pub trait Transport: Send + Sync + 'static {
    /// One session, from before its handshake until its DELETE.
    type Session: Send + Sync + 'static;

    /// Makes a session's handle, with no I/O.
    fn candidate(&self) -> Self::Session;

    /// Does the handshake.
    fn open(&self, session: &Self::Session) -> impl Future<Output = Result<(), Fault>> + Send;

    /// Sends a tool call exactly once, and yields the raw MCP tool result.
    fn call(
        &self,
        session: &Self::Session,
        tool: &str,
        arguments: &Arguments,
    ) -> impl Future<Output = Result<Value, Fault>> + Send;

    /// Sends DELETE if the plane ever issued an id for the session, even when `open` failed or
    /// was dropped, and frees what the session holds.
    fn delete(&self, session: &Self::Session) -> impl Future<Output = Result<(), Fault>> + Send;
}

/// Why a request brought no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Fault {
    /// This very request carried a session id and was answered HTTP 404, so no tool ran.
    #[error("the plane does not know the session")]
    SessionExpired,
    /// Anything else. The tool may have run.
    #[error(transparent)]
    Other(#[from] Cause),
}

impl Fault {
    /// The fault as a cause, for where it permits no replay.
    pub fn cause(self) -> Cause {
        match self {
            Self::SessionExpired => Cause::Http(404),
            Self::Other(cause) => cause,
        }
    }
}

/// What went wrong with a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Cause {
    /// The connection failed.
    #[error("network: {0}")]
    Network(Outage),
    /// The step's bound ran out.
    #[error("timeout")]
    Timeout,
    /// The plane answered with this HTTP status.
    #[error("http {0}")]
    Http(u16),
    /// The plane answered with this JSON-RPC error code.
    #[error("rpc {0}")]
    Rpc(i32),
    /// The plane's answer broke the protocol.
    #[error("protocol: {0}")]
    Protocol(Violation),
    /// The client was closed.
    #[error("closed")]
    Closed,
}

/// How a connection failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Outage {
    /// No connection was made.
    #[error("could not connect")]
    Connect,
    /// The certificate is not trusted, or the TLS handshake failed.
    #[error("TLS failed, so check the plane's certificate and this machine's trusted roots")]
    Tls,
    /// The connection broke before the answer was complete.
    #[error("the connection broke")]
    Broken,
}

/// How an answer broke the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Violation {
    /// It is not a JSON-RPC answer to the request.
    #[error("the reply is malformed")]
    Malformed,
    /// It is larger than the transport accepts.
    #[error("the reply is larger than 16 MiB")]
    Oversized,
    /// It names a revision of MCP that the client does not speak.
    #[error("the plane speaks an unsupported revision of MCP")]
    Version,
}
