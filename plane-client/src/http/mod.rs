//! The real transport: MCP's streamable HTTP, on the `rmcp` SDK and tokio.
//!
//! Invariant: nothing here sends a request twice or follows a redirect, and no error of the SDK
//! leaves this module, since those can quote the plane's answer.
//!
//! ```no_run
//! # async fn example() -> Result<(), plane_client::Error> {
//! let client = plane_client::http::client("https://plane.example/mcp", "the-bearer")?;
//! client.init("@ada").await?;
//! let inbox = client.list_messages(&Default::default()).await;
//! client.close().await;
//! println!("{}", inbox?);
//! # Ok(())
//! # }
//! ```

mod connection;
mod fault;
mod initialize;
mod line;
mod runtime;

use std::sync::{Arc, OnceLock};

use rmcp::model::{
    CallToolRequestParams, ClientCapabilities, ClientConfig, Implementation, ProtocolVersion,
};
use rmcp::service::RunningService;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{RoleClient, ServiceExt};
use serde_json::Value;
use tokio_util::sync::DropGuard;
use tokio_util::task::AbortOnDropHandle;

use self::line::Line;
pub use self::runtime::Tokio;
use crate::{
    Arguments, Bearer, Bounds, Cause, Client, Endpoint, Error, Fault, Transport, Violation,
};

/// The revision asked for. Later ones have no sessions.
const PREFERRED: ProtocolVersion = ProtocolVersion::V_2025_11_25;
const ACCEPTED: [ProtocolVersion; 3] = [
    PREFERRED,
    ProtocolVersion::V_2025_06_18,
    ProtocolVersion::V_2025_03_26,
];

/// The client that ships.
pub type HttpClient = Client<Tokio, Http>;

/// Makes a client on the real transport, with the default bounds. Sends nothing.
pub fn client(endpoint: &str, bearer: &str) -> Result<HttpClient, Error> {
    Client::new(endpoint, bearer, Bounds::default(), Http::new)
}

/// Streamable HTTP to one endpoint. Its futures need a tokio runtime.
pub struct Http {
    /// An error if TLS could not be set up, which each open then reports.
    http: Result<reqwest::Client, Cause>,
    uri: Arc<str>,
    bearer: Bearer,
}

/// One session of [`Http`].
pub struct HttpSession {
    line: Result<Line, Cause>,
    service: OnceLock<RunningService<RoleClient, ClientConfig>>,
    _hang_up: Option<DropGuard>,
}

impl Http {
    /// Makes the transport. Sends nothing.
    pub fn new(endpoint: &Endpoint, bearer: &Bearer) -> Self {
        Self {
            http: connection::client(endpoint),
            uri: endpoint.as_str().into(),
            bearer: bearer.clone(),
        }
    }

    fn config(&self) -> StreamableHttpClientTransportConfig {
        let mut config = StreamableHttpClientTransportConfig::with_uri(self.uri.clone());
        // Left on, the SDK answers a 404 by resending on a session that nobody has proven.
        config.reinit_on_expired_session = false;
        config.auth_header = self.bearer.expose().map(str::to_owned);
        config
    }
}

impl HttpSession {
    fn line(&self) -> Result<&Line, Cause> {
        self.line.as_ref().map_err(|cause| *cause)
    }

    /// The revision agreed on, if the client speaks it.
    fn version(&self) -> Option<ProtocolVersion> {
        let answered = self.service.get()?.peer_info()?.protocol_version.clone();
        ACCEPTED.contains(&answered).then_some(answered)
    }
}

impl Transport for Http {
    type Session = HttpSession;

    fn candidate(&self) -> HttpSession {
        let line = self.http.clone().map(Line::new);
        HttpSession {
            _hang_up: line.as_ref().ok().map(Line::hang_up_on_drop),
            line,
            service: OnceLock::new(),
        }
    }

    async fn open(&self, session: &HttpSession) -> Result<(), Fault> {
        let line = session.line()?;
        let us = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
        let hello = ClientConfig::new(ClientCapabilities::default(), us);
        let transport = StreamableHttpClientTransport::with_client(line.clone(), self.config());
        let hello = hello.with_protocol_version(PREFERRED);
        let served = hello.serve_with_ct(transport, line.life()).await;
        let service =
            served.map_err(|error| fault::of_handshake(&error, || line.take_trouble()))?;
        session.service.get_or_init(|| service);
        // The SDK accepts any revision, and at some of them stops sending the session id.
        let version = session.version();
        version.ok_or(Cause::Protocol(Violation::Version))?;
        Ok(())
    }

    async fn call(
        &self,
        session: &HttpSession,
        tool: &str,
        arguments: &Arguments,
    ) -> Result<Value, Fault> {
        let line = session.line()?;
        let service = session.service.get().ok_or(Cause::Closed)?;
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments.clone());
        // The peer sends once, where the service itself would resend on `input_required`.
        let answer = service.peer().call_tool(request).await;
        let mut result = answer.map_err(|error| fault::of_call(&error, || line.take_trouble()))?;
        // Serialising would copy the payload, which can be large.
        let structured = result.structured_content.take();
        let mut raw = serde_json::to_value(result).map_err(|_| fault::MALFORMED)?;
        if let Some(structured) = structured {
            raw["structuredContent"] = structured;
        }
        Ok(raw)
    }

    async fn delete(&self, session: &HttpSession) -> Result<(), Fault> {
        let line = session.line()?.clone();
        let _hang_up = line.hang_up_on_drop();
        let version = session.version().unwrap_or(PREFERRED);
        let (uri, bearer) = (self.uri.clone(), self.bearer.clone());
        // On a task of its own, the DELETE goes out even while the client has this future parked.
        let delete = tokio::spawn(async move { line.delete(uri, &bearer, &version).await });
        let deleted = AbortOnDropHandle::new(delete).await;
        deleted.unwrap_or(Err(Cause::Closed.into()))
    }
}
