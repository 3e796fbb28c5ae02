//! What only the real transport can get wrong.

use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures_util::future::join;
use futures_util::stream;
use plane_client::{Cause, Outage, Violation};
use racelaw::{Gate, expect_eq, law};
use serde_json::json;

use crate::rig::wire::{self, Normal, Wire, breaking, status, typed};
use crate::rig::*;

const JSON: &str = "application/json";
const SSE: &str = "text/event-stream";
const MALFORMED: Cause = Cause::Protocol(Violation::Malformed);
const OVERSIZED: Cause = Cause::Protocol(Violation::Oversized);

type Answer = fn(Normal) -> Response;

fn huge() -> String {
    format!("data: {}\n\n", "x".repeat(16 << 20))
}

/// Each of these answers to a committed write is ambiguous, with its cause.
async fn expect_ambiguous(answers: &[(Answer, Cause)]) {
    for &(answer, cause) in answers {
        let (wire, client) = Wire::booted().await;
        wire.twist("add_message", answer);
        wire.twist("GET", |_| status(404));
        let outcome = write(&client, "A").await;
        wire.plane.expect("i1 d1 s1 c1");
        expect_eq!(
            outcome.refused("ambiguous").cause(),
            Some(cause),
            "the cause"
        );
    }
}

/// Only the 404 status of a session-bearing call POST permits replay.
#[law(G7, once)]
fn what_only_looks_like_a_lost_session_is_ambiguous() {
    const LOOK_ALIKE: &str = "HTTP 404 Session expired (HTTP 404)";
    wire::run(expect_ambiguous(&[
        (
            |_| (status(400), LOOK_ALIKE).into_response(),
            Cause::Http(400),
        ),
        (
            |_| (status(500), LOOK_ALIKE).into_response(),
            Cause::Http(500),
        ),
        (
            |normal| normal.error(404, LOOK_ALIKE).into_response(),
            Cause::Rpc(404),
        ),
        (
            |normal| normal.error(-32001, LOOK_ALIKE).into_response(),
            Cause::Rpc(-32001),
        ),
        // The SDK resumes this stream, and reports the 404 of that GET as an internal error.
        (
            |_| typed(SSE, breaking("id: 1\nretry: 1\ndata:\n\n")),
            Cause::Rpc(-32603),
        ),
    ]));
}

#[law(G7, part = "no-session", once)]
fn a_404_to_a_request_with_no_session_id_permits_nothing() {
    wire::run(async {
        let wire = Wire::new().await;
        let client = wire.client();
        wire.twist("initialize", |_| status(404));
        client.init("@ada").await.refused("unreachable");
        wire.plane.expect("i1 p0");

        let wire = Wire::new().await;
        let client = wire.client();
        wire.plane.go_sessionless();
        client.init("@ada").await.succeeded();
        wire.twist("add_message", |_| status(404));
        write(&client, "A").await.refused("ambiguous");
        wire.plane.expect("i1 d0 s1");
    });
}

#[law(G7, part = "lost-session", once)]
fn a_true_404_is_replayed_only_after_a_new_proof() {
    wire::run(async {
        let (wire, client) = Wire::booted().await;
        wire.plane.restart();
        write(&client, "A").await.succeeded();
        wire.plane.expect("i2 p2 d1 s2 c1");
    });
}

#[law(G7, part = "bad-replies", once)]
fn a_malformed_or_oversized_reply_is_named_and_not_replayed() {
    wire::run(expect_ambiguous(&[
        (|_| typed(JSON, "{not json"), MALFORMED),
        (|_| typed(JSON, "[".repeat(100_000)), MALFORMED),
        (
            |_| typed(JSON, r#"{"jsonrpc": "2.0", "id": 99, "result": {}}"#),
            MALFORMED,
        ),
        (|_| typed("text/html", "<html>"), MALFORMED),
        (|_| status(202).into_response(), MALFORMED),
        (|_| typed(SSE, "data: {not json\n\n"), MALFORMED),
        (
            |_| typed(SSE, breaking(": hello\n\n")),
            Cause::Network(Outage::Broken),
        ),
        (|_| typed(JSON, huge()), OVERSIZED),
        (|_| typed(SSE, huge()), OVERSIZED),
    ]));
}

/// Inits a client of `wire`, which must fail with `cause` and delete the session that it began.
async fn expect_half_open_deleted(wire: &Wire, cause: Cause) {
    let error = wire.client().init("@ada").await.refused("unreachable");
    expect_eq!(error.cause(), Some(cause), "the cause");
    wire.plane.expect("i1 p0 d1");
    let delete = wire.seen().pop().expect("the last request");
    assert_eq!(delete.headers["mcp-session-id"], "1");
    assert_eq!(delete.headers["mcp-protocol-version"], "2025-11-25");
    assert_eq!(delete.headers["authorization"], format!("Bearer {BEARER}"));
}

/// A half-open session is deleted too.
#[law(G8, once)]
fn a_session_whose_handshake_fails_is_deleted() {
    wire::run(async {
        let wire = Wire::new().await;
        wire.twist("notifications/initialized", |_| status(500));
        expect_half_open_deleted(&wire, Cause::Http(500)).await;

        for version in ["1999-01-01", "2026-07-28"] {
            let wire = Wire::new().await;
            wire.twist("initialize", move |mut normal| {
                normal.message["result"]["protocolVersion"] = json!(version);
                normal
            });
            expect_half_open_deleted(&wire, Cause::Protocol(Violation::Version)).await;
        }
    });
}

#[law(G8, part = "bad-greeting", once)]
fn a_session_whose_id_comes_with_an_unusable_answer_is_deleted() {
    const BROKEN: Cause = Cause::Network(Outage::Broken);
    let answers: [(Answer, Cause); 11] = [
        (|_| typed(JSON, "{not json"), MALFORMED),
        (|_| typed("text/html", "<html>"), MALFORMED),
        (|_| typed(SSE, "data: {not json\n\n"), MALFORMED),
        (|_| status(202).into_response(), MALFORMED),
        (|_| typed(JSON, breaking("{")), BROKEN),
        (|_| typed(SSE, breaking(": hello\n\n")), BROKEN),
        (|_| typed(JSON, huge()), OVERSIZED),
        (|_| typed(SSE, huge()), OVERSIZED),
        (|_| status(500).into_response(), Cause::Http(500)),
        (
            |normal| (status(400), normal).into_response(),
            Cause::Http(400),
        ),
        (
            |normal| (status(400), normal.error(-32600, "no")).into_response(),
            Cause::Rpc(-32600),
        ),
    ];
    wire::run(async {
        for (answer, cause) in answers {
            let wire = Wire::new().await;
            wire.twist("initialize", move |normal| {
                ([("mcp-session-id", "1")], answer(normal))
            });
            expect_half_open_deleted(&wire, cause).await;
        }
    });
}

#[law(G8, part = "hang", once)]
fn a_session_whose_handshake_hangs_is_deleted() {
    wire::run(async {
        let (wire, hang) = (Wire::new().await, <Gate>::holding_all("initialized"));
        let held = hang.clone();
        wire.twist("notifications/initialized", move |_| {
            let never =
                stream::once(async move { Ok::<_, String>(held.enter_async().await.to_string()) });
            typed(JSON, Body::from_stream(never))
        });
        join(expect_half_open_deleted(&wire, Cause::Timeout), async {
            hang.until_held().await;
            tokio::time::pause();
            tokio::time::advance(Duration::from_secs(60)).await;
            tokio::time::resume();
        })
        .await;
    });
}
