//! Where the bearer may go.

use std::error::Error as _;

use axum::http::header::LOCATION;
use axum::response::{IntoResponse, Response};
use plane_client::{Cause, Error};
use racelaw::{expect_eq, law};

use crate::rig::wire::{self, Normal, Wire, status};
use crate::rig::*;

#[track_caller]
fn expect_no_bearer(error: &Error) {
    let shown = format!("{error} {error:?} {:?}", error.source());
    assert!(!shown.contains(BEARER), "an error holds the bearer");
}

/// The bearer goes to the endpoint and nowhere else.
#[law(G6, once)]
fn an_echoed_bearer_is_in_no_error() {
    let echoes: [fn(Normal) -> Response; 3] = [
        |_| (status(401), BEARER).into_response(),
        |_| (status(400), BEARER).into_response(),
        |normal| normal.error(-32000, BEARER).into_response(),
    ];
    wire::run(async {
        let (wire, client) = Wire::booted().await;
        assert!(
            !format!("{client:?}").contains(BEARER),
            "Debug shows the bearer"
        );
        for echo in echoes {
            wire.twist("list_messages", echo);
            expect_no_bearer(&read(&client).await.unwrap_err());
            for request in ["initialize", "list_permissions"] {
                wire.twist(request, echo);
                expect_no_bearer(&client.init("@ada").await.unwrap_err());
            }
        }
        let echo = tool_error(&format!("bad token {BEARER}!"));
        wire.plane.next(Kind::Call, Act::Answer(echo));
        let error = read(&client).await.refused("tool-error");
        expect_no_bearer(&error);
        expect_eq!(
            error.to_string(),
            "tool-error: bad token [redacted]!",
            "the message"
        );
        wire.plane.say(BEARER);
        expect_no_bearer(&client.init("@ada").await.refused("identity-mismatch"));
    });
}

#[law(G6, part = "redirects", once)]
fn no_redirect_is_followed() {
    wire::run(async {
        let elsewhere = Wire::new().await;
        for code in [301, 302, 307, 308] {
            for (request, refusal) in [("initialize", "unreachable"), ("add_message", "ambiguous")]
            {
                for same_server in [true, false] {
                    let wire = Wire::new().await;
                    let target = if same_server { &wire } else { &elsewhere }
                        .endpoint
                        .clone();
                    wire.twist(request, move |_| (status(code), [(LOCATION, target)]));
                    let client = wire.client();
                    let life = async {
                        client.init("@ada").await?;
                        write(&client, "A").await
                    };
                    let cause = life.await.refused(refusal).cause();
                    expect_eq!(cause, Some(Cause::Http(code)), "the cause");
                    let sent = wire.names().into_iter();
                    let sent = sent.filter(|name| name == request || name == "GET");
                    expect_eq!(sent.count(), 1, "requests for {request}");
                }
            }
        }
        expect_eq!(elsewhere.seen().len(), 0, "requests to the other server");
    });
}

#[law(G6, part = "proxy", once)]
#[allow(
    unsafe_code,
    reason = "a proxy is configured only through the environment"
)]
fn loopback_is_never_proxied() {
    wire::run(async {
        let proxy = Wire::new().await;
        // SAFETY: this part has its process to itself, and no thread of it calls C's `getenv`.
        unsafe {
            std::env::set_var("HTTP_PROXY", proxy.endpoint.trim_end_matches("/mcp"));
            std::env::remove_var("NO_PROXY");
            std::env::remove_var("no_proxy");
        }
        let (wire, client) = Wire::booted().await;
        client.close().await;
        expect_eq!(proxy.seen().len(), 0, "requests to the proxy");
        wire.plane.expect("i1 p1 d1");
    });
}
