//! A transport that panics. The caller who was polling it unwinds, which drops its future half way.

use std::panic::{AssertUnwindSafe, resume_unwind};

use futures_util::FutureExt;
use plane_client::{Bounds, Client};
use racelaw::{Counter, Sim, expect_eq, law, sometimes};

use crate::rig::*;

/// Panics in place of giving the answer to one request, counted from 1.
struct Panicking {
    plane: Plane,
    requests: Counter,
    at: usize,
}

impl Route for Panicking {
    async fn send(&self, request: Request) -> Reply {
        let number = self.requests.enter();
        let reply = self.plane.send(request).await;
        if number == self.at {
            resume_unwind(Box::new("the transport's panic"));
        }
        reply
    }
}

async fn panics(operation: impl Future) -> bool {
    let Err(panic) = AssertUnwindSafe(operation).catch_unwind().await else {
        return false;
    };
    if panic.downcast_ref() != Some(&"the transport's panic") {
        resume_unwind(panic);
    }
    true
}

fn client_panicking_at(at: usize, plane: &Plane) -> Client<Sim, Over<Panicking>> {
    let (plane, requests) = (plane.clone(), <Counter>::new("requests"));
    let route = Panicking {
        plane,
        requests,
        at,
    };
    Client::new(ENDPOINT, BEARER, Bounds::default(), |_, _| Over(route)).succeeded()
}

#[law(G1, part = "panicking-attempt", prove, seams_only)]
async fn a_panic_in_an_open_or_a_proof_costs_only_its_own_attempt() {
    // The panic loses an open's answer, and with it the id that a DELETE needs.
    let (at, counts) = [(1, "i2 p1 d1"), (2, "i2 p2 d2")][racelaw::choose(2)];
    let plane = Plane::new();
    let client = client_panicking_at(at, &plane);
    assert!(panics(client.init("@ada")).await, "the panic is swallowed");
    read(&client).await.succeeded();
    client.close().await;
    plane.expect(counts);
}

#[law(G1, part = "panicking-teardown", prove, seams_only)]
async fn a_panic_in_a_delete_reaches_one_closer_and_strands_no_other() {
    let plane = Plane::new();
    let client = client_panicking_at(3, &plane);
    client.init("@ada").await.succeeded();
    let delete = plane.hold(Kind::Delete, "DELETE");
    let closers = ["first", "second"].map(|name| {
        let client = client.clone();
        start(name, async move { panics(client.close()).await })
    });
    settle().await;
    delete.open();
    let [first, second] = closers;
    let panicked = [first.finished().await, second.finished().await];
    sometimes("the second closer meets the panic", panicked[1]);
    expect_eq!(
        panicked[0],
        !panicked[1],
        "whether the first closer panicked"
    );
    plane.expect("d1");
}
