//! Calls on a proven session: what they return, and that none is sent twice.

use futures_util::future::join;
use plane_client::{Arguments, Refusal};
use racelaw::{expect_eq, law};
use serde_json::json;

use crate::rig::wire::{self, Wire};
use crate::rig::*;

const HISTORIES: [&str; 2] = ["explore_memory_history", "explore_pull_request_history"];

/// `list_messages` passes arguments and payload through.
#[law(P10, prove, seams_only)]
async fn list_messages_passes_arguments_and_payload_through() {
    let (plane, client) = booted().await;
    let query = arguments(json!({"limit": 5}));
    let asked = client.list_messages(&query).await.succeeded();
    let expected = json!({"session": 1, "tool": "list_messages", "arguments": query});
    expect_eq!(asked, expected, "what the plane was asked");
    plane.expect("s1");

    let mut result = text(r#"{"from": "text"}"#);
    result["structuredContent"] = json!({"from": "structure"});
    plane.next(Kind::Call, Act::Answer(result));
    let payload = read(&client).await.succeeded();
    expect_eq!(payload, json!({"from": "structure"}), "the payload");
}

/// `add_message` maps to its tool and a text-only result decodes.
#[law(P11, prove, seams_only)]
async fn a_text_only_result_decodes() {
    let (plane, client) = booted().await;
    plane.next(Kind::Call, Act::Answer(text(r#"{"status":"sent"}"#)));
    let payload = write(&client, "A").await.succeeded();
    expect_eq!(payload, json!({"status": "sent"}), "the payload");
    plane.expect("s1 c1");
}

/// A tool error carries the tool's text and keeps the session.
#[law(P12, prove, seams_only)]
async fn a_tool_error_keeps_its_text_and_the_session() {
    let (plane, client) = booted().await;
    let denial = " Unauthorized: no CAN_READ_INBOX_OF permission for @bob\n";
    plane.next(Kind::Call, Act::Answer(tool_error(denial)));
    let error = read(&client).await.refused("tool-error");
    expect_eq!(
        error.refusal,
        Refusal::ToolError(denial.into()),
        "the refusal"
    );
    expect_eq!(error.tool.as_deref(), Some("list_messages"), "the tool");
    read(&client).await.succeeded();
    plane.expect("i1 d0 s2");
}

/// A malformed payload is an error.
#[law(P13, prove, seams_only)]
async fn a_malformed_payload_is_an_error() {
    let (plane, client) = booted().await;
    for result in [text("not json"), text("null"), json!({})] {
        plane.next(Kind::Call, Act::Answer(result));
        read(&client).await.refused("malformed-payload");
    }
    plane.expect("i1 d0 s3");
}

/// Concurrent calls each get their own answer.
#[law(P14, prove, seams_only)]
async fn concurrent_calls_each_get_their_own_answer() {
    let (plane, client) = booted().await;
    let mut calls = Vec::new();
    for tool in HISTORIES {
        let (gate, client) = (plane.hold(Kind::Call, tool), client.clone());
        let call = start(tool, async move {
            client.call_tool(tool, &Arguments::new()).await
        });
        call.expect_pending().await;
        calls.push((tool, gate, call));
    }
    for (tool, gate, call) in calls.into_iter().rev() {
        gate.open();
        expect_eq!(
            call.finished().await.succeeded()["tool"],
            tool,
            "the answer's tool"
        );
    }
    plane.expect("i1 s2");
}

#[law(P14, part = "wire", once)]
fn concurrent_calls_have_distinct_request_ids() {
    wire::run(async {
        let (wire, client) = Wire::booted().await;
        let (slow, nothing) = (wire.plane.hold(Kind::Call, "first"), Arguments::new());
        let quick = wire.plane.hold(Kind::Call, "second");
        // Checked before either is answered, since under one id both would wait out their bound.
        let compare_ids = async {
            quick.until_held().await;
            let seen = wire.seen();
            assert_ne!(seen[3].message["id"], seen[4].message["id"], "request ids");
            quick.open();
        };
        let (first, second) = join(client.call_tool(HISTORIES[0], &nothing), async {
            slow.until_held().await;
            let (answer, ()) = join(client.call_tool(HISTORIES[1], &nothing), compare_ids).await;
            slow.open();
            answer
        })
        .await;
        let tools = [first, second].map(|answer| answer.succeeded()["tool"].clone());
        expect_eq!(tools, HISTORIES, "the answers' tools");
    });
}

/// A write whose answer is lost is not resent.
#[law(P15, prove, seams_only)]
async fn a_write_whose_answer_is_lost_is_not_resent() {
    let (plane, client) = booted().await;
    plane.next(Kind::Call, Act::CommitThen(DROPPED));
    let outcome = write(&client, "A").await;
    plane.expect("i1 p1 d1 s1 c1");
    assert!(
        outcome
            .refused("ambiguous")
            .to_string()
            .contains("not replayed")
    );
}

/// An ambiguous read is not resent either.
#[law(P16, prove, seams_only)]
async fn an_ambiguous_read_is_not_resent() {
    let (plane, client) = booted().await;
    plane.next(Kind::Call, Act::Refuse(http(503)));
    assert!(
        !read(&client)
            .await
            .refused("ambiguous")
            .is_binding_failure()
    );
    plane.expect("i1 d1 s1");
}

/// One call's failure does not cut off its neighbours.
#[law(G5, prove, seams_only)]
async fn one_failure_does_not_cut_off_its_neighbours() {
    let (plane, client) = booted().await;
    let answer = plane.hold(Kind::Call, "A's answer");
    let a = start("A", write(&client, "A"));
    a.expect_pending().await;
    plane.next(Kind::Call, Act::Refuse(http(503)));
    read(&client).await.refused("ambiguous");
    plane.expect("d0");
    expect_eq!(read(&client).await.succeeded()["session"], 2, "C's session");

    if racelaw::choose(2) == 0 {
        answer.open();
        a.finished().await.succeeded();
        plane.expect("i2 p2 d1 c1");
    } else {
        start_close(&client, &plane).finished().await.expect("d2");
        let error = a.finished().await.refused("ambiguous");
        expect_eq!(
            error.cause(),
            Some(plane_client::Cause::Closed),
            "the cause"
        );
    }
}
