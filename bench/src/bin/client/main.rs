//! The real plane client on loopback, beside bare `rmcp`.

mod server;

use std::time::Duration;

use bench::table::{at_least, at_most, figure, heading, row, whole};
use cpu_time::ThreadTime;
use plane_client::Arguments;
use plane_client::http::{self, HttpClient};
use rmcp::model::{CallToolRequestParams, ClientConfig, ProtocolVersion};
use rmcp::service::RunningService;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{RoleClient, ServiceExt};
use server::Server;
use tokio::task::JoinSet;

const ROUNDS: usize = 100;
const CALLS_A_ROUND: u32 = 100;
const CALLERS: u64 = 1_000;

fn runtime() -> tokio::runtime::Runtime {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    runtime.expect("a runtime starts")
}

fn main() {
    #[allow(
        deprecated,
        reason = "it is the provider that the client is built with"
    )]
    let provider = rustls::crypto::ring::default_provider();
    provider.install_default().expect("none is installed yet");
    let (server, endpoint) = Server::start();
    runtime().block_on(async {
        let client = http::client(&endpoint, "").expect("a good endpoint");
        client.init("@ada").await.expect("the plane answers");
        call_rates(&client, &endpoint).await;
        memory(&client, &server).await;
        one_lost_session(&client, &server).await;
        client.close().await;
    });
}

async fn call(client: &HttpClient) {
    let listed = client.list_messages(&Arguments::new()).await;
    listed.expect("the call succeeds");
}

/// `idle` is how many connections it keeps for reuse. The SDK's own default is none.
async fn bare(endpoint: &str, idle: usize) -> RunningService<RoleClient, ClientConfig> {
    let http = reqwest::Client::builder()
        .no_proxy()
        .pool_max_idle_per_host(idle);
    let config = StreamableHttpClientTransportConfig::with_uri(endpoint);
    let http = http.build().expect("an HTTP client");
    let transport = StreamableHttpClientTransport::with_client(http, config);
    let hello = ClientConfig::default().with_protocol_version(ProtocolVersion::V_2025_11_25);
    hello.serve(transport).await.expect("the plane answers")
}

async fn bare_call(service: &RunningService<RoleClient, ClientConfig>) {
    let request = CallToolRequestParams::new("list_messages").with_arguments(Arguments::new());
    let listed = service.peer().call_tool(request).await;
    listed.expect("the call succeeds");
}

/// The CPU time of this thread alone, so the server's share cannot hide the client's.
async fn round(call: impl AsyncFn()) -> Duration {
    let start = ThreadTime::now();
    for _ in 0..CALLS_A_ROUND {
        call().await;
    }
    start.elapsed()
}

async fn call_rates(client: &HttpClient, endpoint: &str) {
    let (plain, pooled) = (bare(endpoint, 0).await, bare(endpoint, 1).await);
    let mut costs = [const { Vec::new() }; 3];
    for number in 0..ROUNDS {
        // They swap places, since a round inherits the caches of the one before it.
        for contender in [number % 2, 1 - number % 2, 2] {
            costs[contender].push(match contender {
                0 => round(async || call(client).await).await,
                1 => round(async || bare_call(&plain).await).await,
                _ => round(async || bare_call(&pooled).await).await,
            });
        }
    }
    let [ours, plain, pooled] = costs.map(|mut rounds| {
        rounds.sort();
        f64::from(CALLS_A_ROUND) / rounds[rounds.len() / 2].as_secs_f64()
    });
    heading(
        "The plane client",
        &["Client", "Calls a second of the client's CPU"],
    );
    row(&["plane-client", &figure(ours)]);
    row(&["bare rmcp, as it comes", &figure(plain)]);
    row(&["bare rmcp, reusing its connection", &figure(pooled)]);
    at_least("Against bare rmcp as it comes", ours / plain, 0.95);
}

async fn one_lost_session(client: &HttpClient, server: &Server) {
    let before = server.proofs();
    server.lose_session();
    let mut callers = JoinSet::new();
    for _ in 0..CALLERS {
        let client = client.clone();
        callers.spawn(async move { call(&client).await });
    }
    callers.join_all().await;
    let proofs = server.proofs() - before;
    heading("One lost session", &["Callers who meet it", "New proofs"]);
    row(&[&whole(CALLERS), &whole(proofs)]);
    assert_eq!(proofs, 1, "the callers share one proof");
}

async fn memory(client: &HttpClient, server: &Server) {
    let title = "Memory, with the session lost every 100 calls";
    heading(title, &["Calls", "Resident KiB"]);
    let mut resident = Vec::new();
    for calls in 1..=100_000 {
        call(client).await;
        if calls % 100 == 0 {
            server.lose_session();
        }
        if matches!(calls, 10_000 | 100_000) {
            let usage = memory_stats::memory_stats().expect("the system reports memory");
            row(&[&whole(calls), &whole(usage.physical_mem as u64 >> 10)]);
            resident.push(usage.physical_mem as f64);
        }
    }
    at_most(
        "After 100,000 calls against 10,000",
        resident[1] / resident[0],
        1.05,
    );
}
