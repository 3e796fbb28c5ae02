//! The scripted plane behind a real HTTP server on loopback, for the real transport.

use std::io;
use std::sync::{Arc, Mutex};

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use plane_client::http::{self, HttpClient};
use plane_client::{Cause, Fault};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::{BEARER, Outcome, Plane, Request, Route, arguments};

/// Runs a law that uses real sockets.
pub fn run(law: impl Future<Output = ()>) {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    runtime.expect("a runtime starts").block_on(law);
}

#[derive(Clone)]
pub struct Wire {
    pub plane: Plane,
    pub endpoint: String,
    seen: Arc<Mutex<Vec<Seen>>>,
    twists: Arc<Mutex<Vec<(&'static str, Twist)>>>,
}

/// A request as it arrived.
#[derive(Clone)]
pub struct Seen {
    /// The tool, or else the JSON-RPC method, or else the HTTP method.
    pub name: String,
    pub headers: HeaderMap,
    pub message: Value,
}

/// What the server would answer to a request that the plane has served.
pub struct Normal {
    pub message: Value,
    session: Option<u64>,
}

type Twist = Box<dyn FnOnce(Normal) -> Response + Send>;

impl Wire {
    pub async fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let address = listener.local_addr().expect("a bound address");
        let wire = Self {
            plane: Plane::new(),
            endpoint: format!("http://{address}/mcp"),
            seen: Arc::default(),
            twists: Arc::default(),
        };
        let app = Router::new().fallback(serve).with_state(wire.clone());
        tokio::spawn(axum::serve(listener, app).into_future());
        wire
    }

    pub fn client(&self) -> HttpClient {
        http::client(&self.endpoint, BEARER).succeeded()
    }

    pub async fn booted() -> (Self, HttpClient) {
        let wire = Self::new().await;
        let client = wire.client();
        client.init("@ada").await.succeeded();
        (wire, client)
    }

    /// Rewrites the answer to the next request of this name.
    pub fn twist<A: IntoResponse>(
        &self,
        name: &'static str,
        twist: impl FnOnce(Normal) -> A + Send + 'static,
    ) {
        let twist: Twist = Box::new(|normal| twist(normal).into_response());
        self.twists.lock().unwrap().push((name, twist));
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    pub fn names(&self) -> Vec<String> {
        self.seen().into_iter().map(|seen| seen.name).collect()
    }

    fn answer(&self, name: &str, normal: Normal) -> Response {
        let mut twists = self.twists.lock().unwrap();
        match twists.iter().position(|(twisted, _)| *twisted == name) {
            Some(next) => twists.remove(next).1(normal),
            None => normal.into_response(),
        }
    }
}

impl Normal {
    /// A JSON-RPC error in answer to the same request.
    pub fn error(&self, code: i32, text: &str) -> Json<Value> {
        let error = json!({"code": code, "message": text});
        Json(json!({"jsonrpc": "2.0", "id": self.message["id"], "error": error}))
    }
}

impl IntoResponse for Normal {
    fn into_response(self) -> Response {
        if self.message["id"].is_null() {
            return StatusCode::ACCEPTED.into_response();
        }
        let session = self.session.map(|id| [("mcp-session-id", id)]);
        (session, Json(self.message)).into_response()
    }
}

pub fn status(code: u16) -> StatusCode {
    StatusCode::from_u16(code).expect("a valid status")
}

pub fn typed(content_type: &'static str, body: impl Into<Body>) -> Response {
    ([(CONTENT_TYPE, content_type)], body.into()).into_response()
}

/// A body whose connection breaks after `start`.
pub fn breaking(start: &'static str) -> Body {
    let failure = stream::once(async {
        // The server sends what it has while the body is pending.
        tokio::task::yield_now().await;
        Err(io::Error::other("the connection breaks"))
    });
    Body::from_stream(stream::iter([Ok(start)]).chain(failure))
}

async fn serve(
    State(wire): State<Wire>,
    method: Method,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let message: Value = serde_json::from_slice(&body).unwrap_or_default();
    let tool = message["params"]["name"].as_str();
    let name = tool
        .or(message["method"].as_str())
        .unwrap_or(method.as_str());
    let session = headers.get("mcp-session-id");
    let session = session.and_then(|id| id.to_str().ok()?.parse().ok());
    wire.seen.lock().unwrap().push(Seen {
        name: name.into(),
        headers,
        message: message.clone(),
    });
    let reply = match (name, tool) {
        (_, Some(tool)) => {
            let arguments = arguments(message["params"]["arguments"].clone());
            wire.plane
                .send(Request::Call(session, tool.into(), arguments))
                .await
        }
        ("initialize", _) => wire.plane.send(Request::Open).await,
        ("DELETE", _) => wire.plane.send(Request::Delete(session.unwrap_or(0))).await,
        _ => Ok(Value::Null),
    };
    let normal = |result: Value, session| Normal {
        message: json!({"jsonrpc": "2.0", "id": message["id"], "result": result}),
        session,
    };
    match reply {
        Ok(session) if name == "initialize" => {
            let greeting = json!({
                "protocolVersion": message["params"]["protocolVersion"],
                "capabilities": {},
                "serverInfo": {"name": "wire", "version": "1"},
            });
            wire.answer(name, normal(greeting, session.as_u64()))
        }
        Ok(result) => wire.answer(name, normal(result, None)),
        Err(Fault::Other(Cause::Rpc(code))) => normal(Value::Null, None)
            .error(code, "refused")
            .into_response(),
        Err(fault) => match fault.cause() {
            Cause::Http(code) => status(code).into_response(),
            _ => typed("application/json", breaking("{")),
        },
    }
}
