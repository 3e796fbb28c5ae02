//! The close barrier, and the epochs on either side of it.

use std::pin::pin;
use std::time::Duration;

use futures_util::poll;
use racelaw::{expect_eq, law};

use crate::rig::*;

/// Close fences an acquisition in flight.
#[law(P22, prove, seams_only)]
async fn close_waits_for_an_open_and_its_delete() {
    let (plane, client) = fresh();
    let open = plane.hold(Kind::Open, "open");
    let delete = plane.hold(Kind::Delete, "DELETE");
    let init = start_init(&client, "@ada");
    init.expect_pending().await;
    let close = start_close(&client, &plane);
    close.expect_pending().await;
    open.open();
    close.expect_pending().await;
    delete.open();
    close.finished().await.expect("i1 p0 d1");
    init.finished().await.refused("closed");
    read(&client).await.refused("not-initialized");
    plane.expect("i1 p0 d1");
}

#[law(P22, part = "proof", prove, seams_only)]
async fn close_abandons_a_proof() {
    let (plane, client) = fresh();
    let proof = plane.hold(Kind::Proof, "proof");
    let init = start_init(&client, "@ada");
    proof.until_held().await;
    start_close(&client, &plane)
        .finished()
        .await
        .expect("i1 p1 d1");
    init.finished().await.refused("closed");
}

#[law(P22, part = "free", prove, seams_only)]
async fn close_races_an_init() {
    let (plane, client) = fresh();
    let close = start_close(&client, &plane);
    let init = client.init("@ada").await;
    let at_close = close.finished().await;
    racelaw::sometimes("the close overtakes the init", init.is_err());
    match read(&client).await {
        // The close came first, so the init prevails.
        Ok(_) => plane.expect("i1 p1 d0"),
        refusal => {
            refusal.refused("not-initialized");
            at_close.expect_all_deleted();
            plane.expect("i1 d1");
        }
    }
}

/// Close waits for a teardown another caller began.
#[law(P23, prove, seams_only)]
async fn close_waits_for_another_callers_teardown() {
    let (plane, client) = booted().await;
    plane.restart();
    let delete = plane.hold(Kind::Delete, "DELETE");
    let call = start("A", write(&client, "A"));
    delete.until_held().await;
    let close = start_close(&client, &plane);
    close.expect_pending().await;
    delete.open();
    close.finished().await.expect_all_deleted();
    call.finished().await.refused("closed");
    plane.expect("i1 p1 d1 s1");
}

#[law(P23, part = "free", prove, seams_only)]
async fn close_races_a_recovery() {
    let (plane, client) = booted().await;
    plane.restart();
    let close = start_close(&client, &plane);
    let outcome = write(&client, "A").await;
    let at_close = close.finished().await;
    at_close.expect_all_deleted();
    expect_eq!(
        plane.counts().opens,
        at_close.opens,
        "opens, once close has returned"
    );
    racelaw::sometimes("the close meets a replacement", at_close.opens == 2);
    plane.expect(if outcome.is_ok() { "c1" } else { "c0" });
}

/// Concurrent closers share one barrier.
#[law(P24, prove, seams_only)]
async fn concurrent_closers_share_one_barrier() {
    let (plane, client) = booted().await;
    let delete = plane.hold(Kind::Delete, "DELETE");
    let mut closers = Vec::new();
    for _ in 0..3 {
        let close = start_close(&client, &plane);
        close.expect_pending().await;
        closers.push(close);
    }
    delete.open();
    for close in closers {
        close.finished().await.expect_all_deleted();
    }
    plane.expect("d1");
}

#[law(P24, part = "free", prove, seams_only)]
async fn three_closers_race() {
    let (plane, client) = booted().await;
    for close in [(); 3].map(|()| start_close(&client, &plane)) {
        close.finished().await.expect_all_deleted();
    }
}

/// Close is idempotent and terminal.
#[law(P26, prove, seams_only)]
async fn close_is_idempotent_and_terminal() {
    let (plane, client) = booted().await;
    client.close().await;
    client.close().await;
    read(&client).await.refused("not-initialized");
    plane.expect("i1 d1 s0");
}

/// Each init starts a new life that its own close ends.
#[law(P28, prove, seams_only)]
async fn each_init_starts_a_new_life() {
    let (plane, client) = booted().await;
    plane.say("@bob");
    plane.delay(Kind::Delete, Duration::from_secs(1));
    if racelaw::choose(2) == 1 {
        client.close().await;
    }
    expect_eq!(
        client.init("@bob").await.succeeded().as_str(),
        "@bob",
        "the identity"
    );
    read(&client).await.succeeded();
    client.close().await;
    plane.expect("i2 p2 d2 s1");
    plane.expect_order("Open S1, Proof S1, Delete S1, Open S2, Proof S2, Call S2, Delete S2");
}

/// The latest `init` or `close` prevails.
#[law(G3, prove, seams_only)]
async fn a_later_close_prevails_over_an_init() {
    let (plane, client) = booted().await;
    let delete = plane.hold(Kind::Delete, "DELETE");
    let init = start_init(&client, "@ada");
    init.expect_pending().await;
    let close = start_close(&client, &plane);
    close.expect_pending().await;
    delete.open();
    init.finished().await.refused("closed");
    close.finished().await;
    read(&client).await.refused("not-initialized");
    plane.expect("i1 d1");
}

#[law(G3, part = "init", prove, seams_only)]
async fn a_later_init_prevails_over_an_init() {
    let (plane, client) = booted().await;
    plane.say("@bob");
    let delete = plane.hold(Kind::Delete, "DELETE");
    let first = start_init(&client, "@ada");
    first.expect_pending().await;
    let second = start_init(&client, "@bob");
    second.expect_pending().await;
    delete.open();
    first.finished().await.refused("closed");
    expect_eq!(
        second.finished().await.succeeded().as_str(),
        "@bob",
        "the identity"
    );
    plane.expect("i2 p2 d1");
}

/// A call never crosses into a later epoch.
#[law(G9, prove, seams_only)]
async fn a_call_never_crosses_into_a_later_epoch() {
    let (plane, client) = booted().await;
    plane.restart();
    plane.say("@bob");
    let delete = plane.hold(Kind::Delete, "DELETE");
    let mut unpolled = pin!(write(&client, "A"));
    assert!(poll!(&mut unpolled).is_pending());
    delete.open();
    start_init(&client, "@bob").finished().await.succeeded();
    unpolled.await.refused("closed");
    plane.expect("i2 p2 d1 s1 c0");
}
