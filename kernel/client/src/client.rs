//! Requests.
//!
//! Invariant: a request is sent once. Whether to repeat it is the caller's choice.

use std::fmt::Display;
use std::net::SocketAddr;
use std::time::Duration;

use episode_kernel::Json;
use episode_ors::{Call, Key, Surface, Transport, TransportError};
use ureq::Agent;
use ureq::http::Request;

use crate::Reply;

/// A reply that takes longer counts as lost.
const PATIENCE: Duration = Duration::from_secs(120);

/// A client of one server. Its connections are kept alive.
#[derive(Clone, Debug)]
pub struct Client {
    agent: Agent,
    address: SocketAddr,
    surface: Surface,
}

pub(crate) fn lost(cause: impl Display) -> TransportError {
    let cause = cause.to_string();
    TransportError::Lost { cause }
}

impl Client {
    /// A client that speaks `surface` when it is used as a [`Transport`].
    pub fn new(address: SocketAddr, surface: Surface) -> Self {
        let config = Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .timeout_recv_response(Some(PATIENCE));
        Self {
            agent: config.build().into(),
            address,
            surface,
        }
    }

    /// Sends any request, such as `"GET /health"`, and reads all of its reply.
    pub fn request(
        &self,
        line: &str,
        headers: &[(&str, &str)],
        body: impl AsRef<[u8]>,
    ) -> Result<Reply, TransportError> {
        let (method, path) = line.split_once(' ').unwrap_or((line, "/"));
        let uri = format!("http://{}{path}", self.address);
        let mut request = Request::builder().method(method).uri(uri);
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let response = match method {
            "GET" | "DELETE" => self.agent.run(request.body(()).map_err(lost)?),
            _ => self.agent.run(request.body(body.as_ref()).map_err(lost)?),
        };
        let (head, mut body) = response.map_err(lost)?.into_parts();
        Ok(Reply {
            status: head.status.as_u16(),
            headers: head.headers,
            body: body.read_to_string().map_err(lost)?,
        })
    }

    /// Calls a tool, and returns the reply as it came.
    pub fn call(&self, session: &str, call: &Call) -> Result<Reply, TransportError> {
        let body = |tool: &'static str, submission| {
            let members = [(tool, &call.tool), (submission, &call.submission)];
            Json::object(members.map(|(key, value)| (key, value.clone()))).canonical()
        };
        if self.surface == Surface::Standard {
            let sid = [("X-Session-ID", session)];
            return self.request("POST /residency/call", &sid, body("name", "input"));
        }
        let key = match &call.key {
            Key::Given(key) => Some(("Idempotency-Key", key.as_str())),
            Key::None | Key::Content => None,
        };
        let line = format!("POST /ors/v1/sessions/{session}/call_tool");
        self.request(&line, key.as_slice(), body("tool", "arguments"))
    }
}

impl Transport for Client {
    fn open(&self, task_id: &str) -> Result<String, TransportError> {
        let task = Json::object([("task_id", task_id.into())]);
        if self.surface == Surface::V1 {
            let opened = self.request("POST /ors/v1/sessions", &[], task.canonical())?;
            let session = opened.value()?["session_id"].as_str().map(str::to_owned);
            return session.ok_or_else(|| lost("the reply names no session"));
        }
        let minted = self.request("POST /create_session", &[], "")?;
        let sid = minted.event("task_id").ok_or_else(|| lost("no sid came"))?;
        let body = Json::object([("task_spec", task)]).canonical();
        self.request("POST /create", &[("X-Session-ID", sid)], body)?
            .value()?;
        Ok(sid.to_owned())
    }

    fn submit(&self, session: &str, call: &Call) -> Result<Json, TransportError> {
        self.call(session, call)?.value()
    }

    fn close(&self, session: &str) -> Result<(), TransportError> {
        let reply = match self.surface {
            Surface::V1 => self.request(&format!("DELETE /ors/v1/sessions/{session}"), &[], ""),
            Surface::Standard => self.request("POST /delete", &[("X-Session-ID", session)], ""),
        };
        reply?.value().map(drop)
    }
}
