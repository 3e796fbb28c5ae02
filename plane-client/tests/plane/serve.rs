//! `plane serve`.

use plane_client::http::{self, HttpClient};
use serde_json::{Value, json};

use crate::process::{BEARER, Server, object, plane, refusal};

pub async fn connected(endpoint: &str) -> HttpClient {
    let client = http::client(endpoint, BEARER).unwrap();
    client.init("@ada").await.unwrap();
    client
}

#[tokio::test]
async fn messages_are_listed_newest_first_without_bodies() {
    let plane = Server::plane().await;
    let client = connected(&plane.endpoint.replace("/mcp", "/mc/mcp")).await;
    for to in ["@ada", "@bob", "AGENT:*"] {
        let draft = object(json!({"to": to, "subject": "s", "body": "b"}));
        assert_eq!(client.add_message(&draft).await.unwrap()["status"], "sent");
    }
    for (query, expected) in [
        (json!({}), json!(["AGENT:*", "@bob", "@ada"])),
        (
            json!({"box": "inbox", "to": "ada"}),
            json!(["AGENT:*", "@ada"]),
        ),
        (json!({"limit": 1, "offset": 1}), json!(["@bob"])),
    ] {
        let listed = client.list_messages(&object(query)).await.unwrap();
        let rows = listed["messages"].as_array().unwrap();
        assert!(rows.iter().all(|row| row.get("body").is_none()));
        assert_eq!(
            Value::from_iter(rows.iter().map(|row| row["to"].clone())),
            expected
        );
    }
}

#[tokio::test]
async fn an_unknown_tool_or_bad_arguments_give_a_tool_error() {
    let plane = Server::plane().await;
    let client = connected(&plane.endpoint).await;
    for (tool, arguments) in [
        ("drop_tables", json!({})),
        ("add_message", json!({"to": "@bob"})),
        ("list_messages", json!({"limit": -1})),
        ("list_messages", json!({"box": "attic"})),
    ] {
        let refused = client.call_tool(tool, &object(arguments)).await;
        assert_eq!(refused.unwrap_err().code(), "tool-error");
    }
}

#[tokio::test]
async fn the_session_rules_of_streamable_http_hold() {
    let plane = Server::plane().await;
    let http = reqwest::Client::builder()
        .no_proxy()
        .tls_backend_preconfigured(
            rustls::ClientConfig::builder_with_provider(crate::relay::ring())
                .with_safe_default_protocol_versions()
                .unwrap()
                .with_root_certificates(rustls::RootCertStore::empty())
                .with_no_client_auth(),
        );
    let http = http.build().unwrap();
    let post = |method: &str| {
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method});
        http.post(&plane.endpoint)
            .bearer_auth(BEARER)
            .json(&message)
    };
    let status = async |request: reqwest::RequestBuilder| request.send().await.unwrap().status();
    let opened = post("initialize").send().await.unwrap();
    let id = &opened.headers()["mcp-session-id"];
    let ping = || post("ping").header("mcp-session-id", id);

    assert_eq!(status(ping()).await, 200);
    assert_eq!(status(post("ping")).await, 400);
    assert_eq!(status(ping().body("{")).await, 400);
    assert_eq!(
        status(ping().header("mcp-protocol-version", "1999-01-01")).await,
        400
    );
    assert_eq!(
        status(ping().header("origin", "https://elsewhere.example")).await,
        403
    );
    assert_eq!(status(http.post(&plane.endpoint)).await, 401);
    assert_eq!(
        status(http.get(&plane.endpoint).bearer_auth(BEARER)).await,
        405
    );
    let delete = http.delete(&plane.endpoint).bearer_auth(BEARER);
    assert_eq!(status(delete.header("mcp-session-id", id)).await, 200);
    assert_eq!(status(ping()).await, 404);
}

#[tokio::test]
async fn a_port_in_use_is_refused_by_its_number() {
    let first = Server::plane().await;
    let port = first.port().to_string();
    let second = plane().args(["serve", "--port", &port]).output().await;
    assert!(refusal(second.unwrap(), 1).contains(&port));
}
