//! One suite for every transport, so that the simulated ones cannot drift from the real one.

use plane_client::http::{Http, Tokio};
use plane_client::{Arguments, Bearer, Bounds, Cause, Client, Endpoint, Fault, Seams, Transport};
use racelaw::{Sim, expect_eq, law};
use serde_json::json;

use crate::rig::network::{Moods, Served};
use crate::rig::wire::{self, Wire};
use crate::rig::{
    Act, DROPPED, ENDPOINT, Kind, Outcome, Over, Plane, arguments, http, read, text, tool_error,
    write,
};

/// The simulated transports and the real one keep the same contract, and a client behaves the
/// same on each.
#[law(G12, once)]
fn the_real_transport_conforms() {
    wire::run(async {
        let wire = Wire::new().await;
        let endpoint = Endpoint::parse(&wire.endpoint).unwrap();
        conform::<Tokio>(&wire.plane, Http::new(&endpoint, &Bearer::default())).await;
        let anonymous = |seen: &wire::Seen| !seen.headers.contains_key("authorization");
        assert!(
            wire.seen().iter().all(anonymous),
            "an empty bearer is not sent"
        );
    });
}

#[law(G12, part = "network", prove, seams_only)]
async fn the_transport_over_the_simulated_network_conforms() {
    let plane = Plane::new();
    let served = Served::new(&plane, Moods::NONE);
    conform::<Sim>(&plane, Over(served.link())).await;
    served.stop().await;
}

#[law(G12, part = "scripted", prove, seams_only)]
async fn the_scripted_transport_conforms() {
    let plane = Plane::new();
    conform::<Sim>(&plane, Over(plane.clone())).await;
}

async fn conform<R: Seams>(plane: &Plane, transport: impl Transport) {
    a_session_that_never_opened_gets_no_delete(plane, &transport).await;
    a_call_is_sent_once_whatever_comes_back(plane, &transport).await;
    let client = Client::<R, _>::new(ENDPOINT, "", Bounds::default(), |_, _| transport);
    a_client_lives_a_whole_life(plane, &client.succeeded()).await;
}

async fn a_session_that_never_opened_gets_no_delete(plane: &Plane, transport: &impl Transport) {
    expect_eq!(
        transport.delete(&transport.candidate()).await,
        Ok(()),
        "the delete"
    );
    plane.expect("i0 d0");
    for fault in [http(401), http(503), DROPPED] {
        let session = transport.candidate();
        plane.next(Kind::Open, Act::Refuse(fault));
        expect_eq!(transport.open(&session).await, Err(fault), "the open");
        expect_eq!(transport.delete(&session).await, Ok(()), "the delete");
    }
    plane.expect("i3 d0");
}

async fn a_call_is_sent_once_whatever_comes_back(plane: &Plane, transport: &impl Transport) {
    let (session, nothing) = (transport.candidate(), Arguments::new());
    expect_eq!(transport.open(&session).await, Ok(()), "the open");
    let asked = arguments(json!({"text": "é\n\"", "nested": [{"n": 1.5}, null]}));
    let result = transport.call(&session, "echo", &asked).await.unwrap();
    let expected = json!({"session": 1, "tool": "echo", "arguments": asked});
    expect_eq!(result["structuredContent"], expected, "the result");

    for result in [text("{}"), tool_error("no")] {
        plane.next(Kind::Call, Act::Answer(result.clone()));
        expect_eq!(
            transport.call(&session, "echo", &nothing).await,
            Ok(result),
            "the result"
        );
    }
    for fault in [
        http(400),
        http(401),
        http(429),
        http(503),
        Cause::Rpc(-32602).into(),
        DROPPED,
    ] {
        plane.next(Kind::Call, Act::CommitThen(fault));
        let outcome = transport.call(&session, "add_message", &nothing).await;
        expect_eq!(outcome, Err(fault), "the outcome");
    }
    plane.restart();
    let stale = transport.call(&session, "add_message", &nothing).await;
    expect_eq!(stale, Err(Fault::SessionExpired), "the outcome");
    let deleted = transport.delete(&session).await.map_err(Fault::cause);
    expect_eq!(deleted, Err(Cause::Http(404)), "the stale delete");
    plane.expect("i4 d1 s10 c6");
}

async fn a_client_lives_a_whole_life<R: Seams>(plane: &Plane, client: &Client<R, impl Transport>) {
    client.init("@bob").await.refused("identity-mismatch");
    client.init("@ada").await.succeeded();
    plane.next(Kind::Call, Act::Answer(json!({})));
    read(client).await.refused("malformed-payload");
    plane.restart();
    expect_eq!(
        write(client, "A").await.succeeded()["session"],
        4,
        "the replay's session"
    );
    plane.next(Kind::Call, Act::CommitThen(DROPPED));
    write(client, "B").await.refused("ambiguous");

    plane.go_sessionless();
    expect_eq!(
        read(client).await.succeeded()["session"],
        json!(null),
        "the session"
    );
    client.close().await;
    plane.expect("i8 p4 d4 s15 c8");
}
