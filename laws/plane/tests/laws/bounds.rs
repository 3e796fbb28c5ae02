//! Time limits, measured on the virtual clock.

use std::time::Duration;

use plane_client::Cause;
use racelaw::{expect_eq, law};

use crate::rig::*;

const STEP: Duration = Duration::from_secs(60);
const TEARDOWN: Duration = Duration::from_secs(5);

/// Every step is bounded at 60 s.
#[law(P27, prove, seams_only)]
async fn a_send_is_bounded_and_not_replayed() {
    let (plane, client) = booted().await;
    plane.hold(Kind::Call, "answer");
    let (outcome, took) = timed(write(&client, "A")).await;
    expect_eq!(took, STEP, "the time that the call took");
    expect_eq!(
        outcome.refused("ambiguous").cause(),
        Some(Cause::Timeout),
        "the cause"
    );
    plane.expect("d1 s1 c1");
}

#[law(P27, part = "acquisition", prove, seams_only)]
async fn an_open_and_a_proof_each_have_a_bound_of_their_own() {
    for (kind, code) in [(Kind::Open, "unreachable"), (Kind::Proof, "proof-failed")] {
        let (plane, client) = fresh();
        plane.hold(kind, code);
        let (outcome, took) = timed(client.init("@ada")).await;
        expect_eq!(took, STEP, "the time that init took");
        expect_eq!(
            outcome.refused(code).cause(),
            Some(Cause::Timeout),
            "the cause"
        );
    }
    let (plane, client) = fresh();
    plane.delay(Kind::Open, Duration::from_secs(40));
    plane.delay(Kind::Proof, Duration::from_secs(40));
    client.init("@ada").await.succeeded();
}

/// A hung DELETE costs 5 s, no more.
#[law(G2, prove, seams_only)]
async fn a_hung_delete_costs_close_five_seconds() {
    let (plane, client) = booted().await;
    plane.hold(Kind::Delete, "DELETE");
    expect_eq!(
        timed(client.close()).await.1,
        TEARDOWN,
        "the time that close took"
    );
    plane.expect("d1");
}

#[law(G2, part = "recovery", prove, seams_only)]
async fn a_hung_delete_costs_a_recovery_five_seconds() {
    let (plane, client) = booted().await;
    plane.restart();
    plane.hold(Kind::Delete, "DELETE");
    let (outcome, took) = timed(read(&client)).await;
    outcome.succeeded();
    expect_eq!(took, TEARDOWN, "the time that the call took");
}

#[law(G2, part = "together", prove, seams_only)]
async fn two_hung_deletes_cost_five_seconds_together() {
    let (plane, client) = booted().await;
    plane.hold(Kind::Call, "A's answer");
    let rider = start("A", write(&client, "A"));
    rider.expect_pending().await;
    plane.next(Kind::Call, Act::Refuse(http(503)));
    read(&client).await.refused("ambiguous");
    read(&client).await.succeeded();

    plane.hold(Kind::Delete, "first DELETE");
    plane.hold(Kind::Delete, "second DELETE");
    expect_eq!(
        timed(client.close()).await.1,
        TEARDOWN,
        "the time that close took"
    );
    plane.expect("i2 d2");
    rider.join().await.refused("ambiguous");
}
