//! Lost sessions: one acquisition, one new proof and one replay.

use std::time::Duration;

use plane_client::{Error, Fault};
use racelaw::{expect_eq, law, time};

use crate::rig::*;

type Call = Running<Result<serde_json::Value, Error>>;

/// A client whose session was lost, and whose recovery found the plane down.
async fn vacant() -> (Plane, Client) {
    let (plane, client) = booted().await;
    plane.restart();
    plane.next(Kind::Open, Act::Refuse(DOWN));
    assert!(read(&client).await.refused("unreachable").recovering);
    (plane, client)
}

async fn expect_on_s2(calls: [Call; 2]) {
    for call in calls {
        expect_eq!(
            call.finished().await.succeeded()["session"],
            2,
            "the call's session"
        );
    }
}

fn two_writes(client: &Client) -> [Call; 2] {
    ["A", "B"].map(|name| start(name, write(client, name)))
}

/// Acquisition is single-flight.
#[law(P17, prove, seams_only)]
async fn acquisition_is_single_flight() {
    let (plane, client) = vacant().await;
    let open = plane.hold(Kind::Open, "open");
    let calls = two_writes(&client);
    settle().await;
    plane.expect("i3");
    open.open();
    expect_on_s2(calls).await;
    plane.expect("i3 p2 d1 s3");
    client.close().await;
    plane.expect("d2");
}

#[law(P17, part = "free", prove, seams_only)]
async fn two_calls_race_to_acquire() {
    let (plane, client) = vacant().await;
    expect_on_s2(two_writes(&client)).await;
    client.close().await;
    plane.expect("i3 p2 d2 s3");
}

/// A session 404 brings one new proof and one replay.
#[law(P18, prove, seams_only)]
async fn a_404_brings_one_new_proof_and_one_replay() {
    let (plane, client) = booted().await;
    plane.restart();
    plane.delay(Kind::Delete, Duration::from_secs(1));
    write(&client, "A").await.succeeded();
    plane.expect("i2 p2 d1 s2 c1");
    plane.expect_order("Open S1, Proof S1, Call S1, Delete S1, Open S2, Proof S2, Call S2");
}

/// A changed identity stops the replay.
#[law(P19, prove, seams_only)]
async fn a_changed_identity_stops_the_replay() {
    let (plane, client) = booted().await;
    plane.restart();
    plane.say("@eve");
    let error = write(&client, "A").await.refused("identity-mismatch");
    assert!(error.recovering && error.is_binding_failure());
    plane.expect("i2 p2 d2 s1 c0");
}

/// A dead plane gets one attempt.
#[law(P20, prove, seams_only)]
async fn a_dead_plane_gets_one_attempt() {
    let (plane, client) = booted().await;
    plane.restart();
    for _ in 0..5 {
        plane.next(Kind::Open, Act::Refuse(DOWN));
    }
    assert!(read(&client).await.refused("unreachable").recovering);
    plane.expect("i2 p1 d1 s1");
    time::sleep(Duration::from_secs(600)).await;
    plane.expect("i2 p1 d1 s1");
}

/// Two 404s from one session share one replacement.
#[law(P21, prove, seams_only)]
async fn two_404s_share_one_replacement() {
    let (plane, client) = booted().await;
    plane.restart();
    let a_404 = plane.hold(Kind::Call, "A's 404");
    let b_404 = plane.hold(Kind::Call, "B's 404");
    let delete = plane.hold(Kind::Delete, "DELETE");
    let a = start("A", write(&client, "A"));
    a.expect_pending().await;
    let b = start("B", write(&client, "B"));
    b.expect_pending().await;

    a_404.open();
    expect_eq!(a.finished().await.succeeded()["session"], 2, "A's session");
    b_404.open();
    b.expect_pending().await;
    delete.open();
    expect_eq!(b.finished().await.succeeded()["session"], 2, "B's session");
    plane.expect("i2 p2 d1 s4");
    client.close().await;
    plane.expect("d2");
}

#[law(P21, part = "free", prove, seams_only)]
async fn two_calls_race_to_a_lost_session() {
    let (plane, client) = booted().await;
    plane.restart();
    expect_on_s2(two_writes(&client)).await;
    client.close().await;
    plane.expect("i2 p2 d2 c2");
}

/// A failed recovery is not permanent.
#[law(P25, prove, seams_only)]
async fn a_failed_recovery_is_not_permanent() {
    let (plane, client) = vacant().await;
    read(&client).await.succeeded();
    plane.expect("i3 p2 d1 s2");
}

/// The second send is classified and cleaned up like the first.
#[law(G4, prove, seams_only)]
async fn a_second_404_loses_the_call_and_the_session() {
    let (plane, client) = booted().await;
    for _ in 0..2 {
        plane.next(Kind::Call, Act::Refuse(Fault::SessionExpired));
    }
    write(&client, "A").await.refused("session-lost");
    plane.expect("i2 p2 d2 s2");
    expect_eq!(
        read(&client).await.succeeded()["session"],
        3,
        "the next session"
    );
}

#[law(G4, part = "lost-replay", prove, seams_only)]
async fn a_replay_whose_answer_is_lost_is_ambiguous() {
    let (plane, client) = booted().await;
    plane.next(Kind::Call, Act::Refuse(Fault::SessionExpired));
    plane.next(Kind::Call, Act::CommitThen(DROPPED));
    write(&client, "A").await.refused("ambiguous");
    plane.expect("d2 s2 c1");
}

#[law(G4, part = "lazy", prove, seams_only)]
async fn a_call_that_acquired_has_no_recovery_left() {
    let (plane, client) = vacant().await;
    plane.next(Kind::Call, Act::Refuse(Fault::SessionExpired));
    write(&client, "A").await.refused("session-lost");
    plane.expect("i3 d2 s2 c0");
}

#[law(G4, part = "borrowed", prove, seams_only)]
async fn a_replay_on_another_calls_replacement_spends_the_recovery() {
    let (plane, client) = booted().await;
    plane.restart();
    let late_404 = plane.hold(Kind::Call, "A's 404");
    let a = start("A", write(&client, "A"));
    a.expect_pending().await;
    read(&client).await.succeeded();
    plane.restart();
    late_404.open();
    a.finished().await.refused("session-lost");
    plane.expect("i2 d2 s4 c0");
}
