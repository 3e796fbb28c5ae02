//! `plane serve`: MCP's streamable HTTP, with sessions and JSON answers, on loopback.
//!
//! Invariant: a request with no bearer, or with a session that is not open, is refused before
//! any tool runs.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::header::{AUTHORIZATION, ORIGIN, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use plane_client::{Bearer, Endpoint, Identity, Refusal};
use racelaw_seams::{Entropy, Lock, Locks, Real, RealLock};
use serde::Deserialize;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;

use crate::mailbox::Mailbox;
use crate::{Failure, signals};

const SESSION_ID: &str = "mcp-session-id";
const VERSIONS: [&str; 3] = ["2025-11-25", "2025-06-18", "2025-03-26"];
const LARGEST_REQUEST: usize = 4 << 20;
/// Past this many open sessions, the oldest one ends.
const MOST_SESSIONS: usize = 1024;

struct Plane {
    bearer: Bearer,
    sessions: RealLock<VecDeque<String>>,
    mailbox: RealLock<Mailbox>,
}

#[derive(Deserialize)]
struct Message {
    id: Option<Value>,
    method: Option<String>,
    #[serde(default)]
    params: Value,
}

type Refused = (StatusCode, &'static str);

pub async fn run(port: u16, identity: &str, bearer: &str) -> Result<(), Failure> {
    let owner = Identity::normalise(identity).ok_or(Refusal::IdentityInvalid)?;
    let plane = Arc::new(Plane {
        bearer: Bearer::new(bearer)?,
        sessions: Real::lock("sessions", VecDeque::new()),
        mailbox: Real::lock("mailbox", Mailbox::new(owner)),
    });
    let app = Router::new()
        .route("/mcp", post(receive).delete(end_session))
        .route("/mc/mcp", post(receive).delete(end_session))
        .layer(DefaultBodyLimit::max(LARGEST_REQUEST))
        .layer(middleware::from_fn_with_state(plane.clone(), guard))
        .with_state(plane);
    let signalled = signals::first()?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
    let listener = listener.map_err(|error| Failure::Listen(port, error))?;
    writeln!(io::stdout(), "http://{}/mcp", listener.local_addr()?)?;
    tokio::select! {
        served = axum::serve(listener, app) => Ok(served?),
        () = signalled => Ok(()),
    }
}

async fn guard(State(plane): State<Arc<Plane>>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let header = |name| Some(headers.get(name)?.to_str().unwrap_or_default());
    // A page from elsewhere can reach loopback through DNS rebinding.
    let is_local = |origin| Endpoint::parse(origin).is_ok_and(|origin| origin.is_loopback());
    if !header(ORIGIN).is_none_or(is_local) {
        return (StatusCode::FORBIDDEN, "The Origin is not on loopback").into_response();
    }
    if let Some(expected) = plane.bearer.expose() {
        let credentials = header(AUTHORIZATION).and_then(|value| value.split_once(' '));
        let admitted = credentials.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer")
                && token.as_bytes().ct_eq(expected.as_bytes()).into()
        });
        if !admitted {
            return (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")]).into_response();
        }
    }
    next.run(request).await
}

async fn receive(
    State(plane): State<Arc<Plane>>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Response, Refused> {
    let Message { id, method, params } = serde_json::from_slice(&body).map_err(|_| {
        (
            StatusCode::BAD_REQUEST,
            "The body is not a JSON-RPC message",
        )
    })?;
    if let (Some(id), Some("initialize")) = (&id, method.as_deref()) {
        let session = [(SESSION_ID, plane.open_session())];
        return Ok((session, answer(id, "result", greeting(&params))).into_response());
    }
    find_session(&plane.sessions.lock(), &headers)?;
    let (Some(id), Some(method)) = (id, method) else {
        return Ok(StatusCode::ACCEPTED.into_response());
    };
    Ok(match method.as_str() {
        "ping" => answer(&id, "result", json!({})),
        "tools/list" => answer(&id, "result", Mailbox::tools()),
        "tools/call" => answer(&id, "result", plane.call(&params)),
        _ => answer(
            &id,
            "error",
            json!({"code": -32601, "message": "Method not found"}),
        ),
    })
}

async fn end_session(State(plane): State<Arc<Plane>>, headers: HeaderMap) -> Result<(), Refused> {
    let mut sessions = plane.sessions.lock();
    let place = find_session(&sessions, &headers)?;
    sessions.remove(place);
    Ok(())
}

fn find_session(sessions: &VecDeque<String>, headers: &HeaderMap) -> Result<usize, Refused> {
    let id = headers.get(SESSION_ID);
    let id = id.ok_or((StatusCode::BAD_REQUEST, "The Mcp-Session-Id is missing"))?;
    let version = headers.get("mcp-protocol-version");
    if version.is_some_and(|version| VERSIONS.iter().all(|known| version != known)) {
        return Err((StatusCode::BAD_REQUEST, "The MCP version is not supported"));
    }
    let place = sessions.iter().rposition(|open| open == id);
    place.ok_or((StatusCode::NOT_FOUND, "The session is unknown or has ended"))
}

fn greeting(params: &Value) -> Value {
    let asked = VERSIONS
        .iter()
        .find(|&&known| params["protocolVersion"] == known);
    json!({
        "protocolVersion": asked.unwrap_or(&VERSIONS[0]),
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "plane", "version": env!("CARGO_PKG_VERSION")},
    })
}

fn answer(id: &Value, kind: &str, content: Value) -> Response {
    Json(json!({"jsonrpc": "2.0", "id": id, kind: content})).into_response()
}

impl Plane {
    fn open_session(&self) -> String {
        let mut bytes = [0; 16];
        Real::fill(&mut bytes);
        let id = URL_SAFE_NO_PAD.encode(bytes);
        let mut sessions = self.sessions.lock();
        if sessions.len() == MOST_SESSIONS {
            sessions.pop_front();
        }
        sessions.push_back(id.clone());
        id
    }

    fn call(&self, params: &Value) -> Value {
        let tool = params["name"].as_str().unwrap_or_default();
        let arguments = params.get("arguments").cloned().unwrap_or(json!({}));
        let content = |text: String| json!([{"type": "text", "text": text}]);
        match self.mailbox.lock().call(tool, arguments) {
            Ok(payload) => {
                json!({"content": content(payload.to_string()), "structuredContent": payload})
            }
            Err(error) => json!({"content": content(error.to_string()), "isError": true}),
        }
    }
}
