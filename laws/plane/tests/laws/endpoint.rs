//! The endpoint policy.

use racelaw::{expect_eq, law};

use crate::rig::{Outcome, Plane, client_at};

fn expect_refused(endpoints: &[&str]) {
    let plane = Plane::new();
    for endpoint in endpoints {
        let error = client_at(endpoint, &plane).refused("endpoint-refused");
        let repeated =
            !endpoint.trim().is_empty() && format!("{error:?} {error}").contains(endpoint);
        assert!(!repeated, "the refusal repeats {endpoint}");
    }
    plane.expect("i0");
}

/// Plain HTTP is refused off loopback.
#[law(P1, once)]
fn plain_http_is_refused_off_loopback() {
    expect_refused(&[
        "http://example.com/mcp",
        "http://127.0.0.2/",
        "http://localhost./",
        "http://localhost.example.com/",
    ]);
}

/// URL credentials are refused.
#[law(P2, once)]
fn url_credentials_are_refused() {
    expect_refused(&[
        "https://u:p@example.com/",
        "https://u@example.com/",
        "https://:p@example.com/",
    ]);
}

/// A malformed endpoint is refused.
#[law(P3, once)]
fn a_malformed_endpoint_is_refused() {
    expect_refused(&["not a url", "", " ", "ws://localhost/"]);
}

/// A good endpoint is made canonical and construction is silent.
#[law(P4, once)]
fn a_good_endpoint_is_made_canonical() {
    let plane = Plane::new();
    for (typed, canonical) in [
        (
            "HTTP://LOCALHOST:80/mc/mcp//?a=1#f",
            "http://localhost/mc/mcp",
        ),
        ("https://Example.com:443/", "https://example.com"),
        (" http://127.1:3/x\r\n", "http://127.0.0.1:3/x"),
        ("http://[0:0:0:0:0:0:0:1]:3/", "http://[::1]:3"),
    ] {
        let client = client_at(typed, &plane).succeeded();
        expect_eq!(client.endpoint().as_str(), canonical, "the endpoint");
    }
    plane.expect("i0");
}
