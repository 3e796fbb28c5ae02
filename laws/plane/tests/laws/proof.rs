//! Init, and the proof of identity.

use racelaw::{expect_eq, law};
use serde_json::json;

use crate::rig::wire::{self, Wire};
use crate::rig::*;

/// Init is the handshake, then the proof.
#[law(P5, prove, seams_only)]
async fn init_is_the_handshake_then_the_proof() {
    let (plane, client) = fresh();
    plane.say("AGENT_IDENTITY:ada");
    let proven = client.init("ada").await.succeeded();
    expect_eq!(proven.as_str(), "@ada", "the proven identity");
    plane.expect("i1 p1 d0");
    plane.expect_order("Open S1, Proof S1");
}

#[law(P5, part = "wire", once)]
fn each_request_of_init_carries_the_bearer() {
    wire::run(async {
        let (wire, _client) = Wire::booted().await;
        let handshake = [
            "initialize",
            "notifications/initialized",
            "list_permissions",
        ];
        expect_eq!(wire.names(), handshake, "the requests");
        let seen = wire.seen();
        assert_eq!(seen[0].message["params"]["protocolVersion"], "2025-11-25");
        assert_eq!(seen[2].message["params"]["arguments"], json!({}));
        for request in seen {
            assert_eq!(request.headers["authorization"], format!("Bearer {BEARER}"));
        }
    });
}

/// A wrong or missing identity is refused after its session is deleted.
#[law(P6, prove, seams_only)]
async fn a_wrong_identity_is_refused_after_its_delete() {
    let (plane, client) = fresh();
    plane.say("@eve");
    let delete = plane.hold(Kind::Delete, "DELETE");
    let init = start_init(&client, "@ada");
    init.expect_pending().await;
    delete.open();
    let error = init.finished().await.refused("identity-mismatch");
    assert!(error.is_binding_failure() && !error.recovering);
    plane.expect("i1 p1 d1");

    read(&client).await.refused("identity-mismatch");
    plane.expect("i2 p2 d2 s0");
}

#[law(P6, part = "missing", prove, seams_only)]
async fn a_proof_that_names_nobody_is_refused() {
    let nobody = [
        json!({}),
        json!({"identity": 7}),
        json!({"identity": "AGENT:*"}),
    ];
    for result in nobody
        .map(structured)
        .into_iter()
        .chain([tool_error("@ada")])
    {
        let (plane, client) = fresh();
        plane.next(Kind::Proof, Act::Answer(result));
        let error = client.init("@ada").await.refused("identity-missing");
        assert!(error.is_binding_failure());
        plane.expect("i1 p1 d1");
    }
}

/// A failed open or proof gives its own bounded refusal.
#[law(P7, prove, seams_only)]
async fn a_failed_open_or_proof_gives_its_own_refusal() {
    for (kind, fault, code, counts) in [
        (Kind::Open, DOWN, "unreachable", "i1 p0 d0"),
        (Kind::Open, http(401), "unauthorized", "i1 p0 d0"),
        (Kind::Proof, http(403), "unauthorized", "i1 p1 d1"),
        (Kind::Proof, http(503), "proof-failed", "i1 p1 d1"),
        (
            Kind::Proof,
            plane_client::Fault::SessionExpired,
            "proof-failed",
            "i1 p1 d1",
        ),
    ] {
        let (plane, client) = fresh();
        plane.next(kind, Act::Refuse(fault));
        let error = client.init("@ada").await.refused(code);
        expect_eq!(error.cause(), Some(fault.cause()), "the cause");
        plane.expect(counts);
    }
}

/// A bad expected identity is refused before any request.
#[law(P8, prove, seams_only)]
async fn a_bad_expected_identity_changes_nothing() {
    let (plane, client) = fresh();
    client.init("   ").await.refused("identity-invalid");
    plane.expect("i0");

    let (plane, client) = booted().await;
    client.init("   ").await.refused("identity-invalid");
    read(&client).await.succeeded();
    plane.expect("i1 d0");
}

/// A call needs an init.
#[law(P9, prove, seams_only)]
async fn a_call_needs_an_init() {
    let (plane, client) = fresh();
    read(&client).await.refused("not-initialized");
    plane.expect("i0 s0");
}
