//! The least that answers the client: one session at a time, on a thread of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

#[derive(Default)]
pub struct Server {
    /// The id that sessions are given. Any other gets a 404.
    session: AtomicU64,
    proofs: AtomicU64,
}

impl Server {
    /// Starts serving on loopback, and gives the endpoint.
    pub fn start() -> (Arc<Self>, String) {
        let server = Arc::new(Self::default());
        let app = Router::new().route("/mcp", post(answer).delete(async || ()));
        let app = app.with_state(server.clone());
        let runtime = crate::runtime();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0"));
        let listener = listener.expect("a free port");
        let endpoint = format!("http://{}/mcp", listener.local_addr().expect("an address"));
        std::thread::spawn(move || runtime.block_on(async { axum::serve(listener, app).await }));
        (server, endpoint)
    }

    pub fn lose_session(&self) {
        self.session.fetch_add(1, SeqCst);
    }

    pub fn proofs(&self) -> u64 {
        self.proofs.load(SeqCst)
    }
}

async fn answer(
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
    Json(message): Json<Value>,
) -> Response {
    let session = server.session.load(SeqCst).to_string();
    if headers
        .get("mcp-session-id")
        .is_some_and(|id| *id != session)
    {
        return StatusCode::NOT_FOUND.into_response();
    }
    let result = match message["method"].as_str() {
        Some("initialize") => json!({
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "serverInfo": {"name": "bench", "version": "1"},
        }),
        Some("tools/call") => {
            let is_proof = message["params"]["name"] == "list_permissions";
            server.proofs.fetch_add(is_proof.into(), SeqCst);
            json!({"content": [], "structuredContent": {"identity": "@ada", "messages": []}})
        }
        _ => return StatusCode::ACCEPTED.into_response(),
    };
    let answer = json!({"jsonrpc": "2.0", "id": message["id"], "result": result});
    ([("mcp-session-id", session)], Json(answer)).into_response()
}
