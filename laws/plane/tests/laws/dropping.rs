//! Futures that are dropped half way.

use std::time::Duration;

use racelaw::{Gate, expect_eq, law, task, time};

use crate::rig::*;

/// Call A has met a 404, and its recovery is held at the open.
async fn recovering() -> (Plane, Client, Gate, Running<impl Sized>) {
    let (plane, client) = booted().await;
    plane.restart();
    let open = plane.hold(Kind::Open, "open");
    let a = start("A", write(&client, "A"));
    a.expect_pending().await;
    (plane, client, open, a)
}

/// Dropping a future strands no caller and leaks no session.
#[law(G1, prove, seams_only)]
async fn an_attempt_outlives_the_call_that_began_it() {
    let (plane, client, open, a) = recovering().await;
    let b = start("B", write(&client, "B"));
    a.abandon().await;
    open.open();
    b.finished().await.succeeded();
    plane.expect("i2 p2 d1 s2");
}

#[law(G1, part = "close", prove, seams_only)]
async fn close_resumes_a_parked_open() {
    let (plane, client, open, a) = recovering().await;
    a.abandon().await;
    open.open();
    start_close(&client, &plane)
        .finished()
        .await
        .expect("i2 p1 d2");
}

#[law(G1, part = "stale", prove, seams_only)]
async fn a_call_replaces_a_parked_attempt_past_its_bound() {
    let (plane, client, _open, a) = recovering().await;
    a.abandon().await;
    time::sleep(Duration::from_secs(61)).await;
    read(&client).await.succeeded();
    plane.expect("i3 p2");
}

#[law(G1, part = "closer", prove, seams_only)]
async fn a_teardown_outlives_the_closer_that_began_it() {
    let (plane, client) = booted().await;
    let delete = plane.hold(Kind::Delete, "DELETE");
    start_close(&client, &plane).abandon().await;
    let second = start_close(&client, &plane);
    second.expect_pending().await;
    delete.open();
    second.finished().await.expect_all_deleted();
}

#[law(G1, part = "rider", prove, seams_only)]
async fn a_dropped_send_leaves_its_session_serving() {
    let (plane, client) = booted().await;
    plane.hold(Kind::Call, "A's answer");
    start("A", write(&client, "A")).abandon().await;
    expect_eq!(
        read(&client).await.succeeded()["session"],
        1,
        "the next call's session"
    );
    plane.expect("i1 d0 s2 c1");

    // The dropped call no longer counts as a rider, so the next fault deletes S1 at once.
    plane.next(Kind::Call, Act::Refuse(http(503)));
    read(&client).await.refused("ambiguous");
    plane.expect("d1");
}

#[law(G1, part = "last-rider", prove, seams_only)]
async fn the_next_call_deletes_a_session_whose_last_rider_was_dropped() {
    let (plane, client) = booted().await;
    plane.hold(Kind::Call, "A's answer");
    let a = start("A", write(&client, "A"));
    a.expect_pending().await;
    plane.next(Kind::Call, Act::Refuse(http(503)));
    read(&client).await.refused("ambiguous");
    a.abandon().await;
    time::sleep(Duration::from_secs(3600)).await;
    read(&client).await.succeeded();
    plane.expect("i2 d1");
}

#[law(G1, part = "anywhere", prove, seams_only)]
async fn a_recovering_call_is_dropped_at_each_await() {
    let (plane, client) = booted().await;
    plane.restart();
    for kind in [
        Kind::Call,
        Kind::Delete,
        Kind::Open,
        Kind::Proof,
        Kind::Call,
    ] {
        plane.delay(kind, Duration::from_secs(1));
    }
    let finished = task::drop_at_any_await(write(&client, "A")).await;
    racelaw::sometimes("the call is dropped", finished.is_none());
    if racelaw::choose(2) == 1 {
        write(&client, "B").await.succeeded();
    }
    client.close().await;
    plane.counts().expect_all_deleted();
    assert!(plane.authors("A").len() <= 1, "A is committed twice");
}
