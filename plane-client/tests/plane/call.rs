//! `plane call`.

use std::process::Stdio;

use tokio::process::Command;

use crate::process::{BEARER, Server, call, payload, plane, refusal};
use crate::relay;

const HELLO: &str = r#"{"to": "@ada", "subject": "hello", "body": "hi"}"#;

#[tokio::test]
async fn a_message_that_is_written_can_be_read_back() {
    let plane = Server::plane().await;
    let sent = call(&plane.endpoint, "add_message", HELLO).output().await;
    assert_eq!(payload(sent.unwrap())["messageId"], "MESSAGE:1");
    let listed = call(&plane.endpoint, "list_messages", "{}").output().await;
    assert_eq!(payload(listed.unwrap())["messages"][0]["subject"], "hello");
}

#[tokio::test]
async fn a_bad_endpoint_is_refused_by_its_rule_and_is_not_repeated() {
    for (endpoint, rule) in [
        ("http://127.0.0.2:1/mcp", "plain http is allowed only"),
        ("https://ada:hunter2@127.0.0.1:1/", "user name or password"),
        ("hunter2", "not a URL"),
    ] {
        let output = call(endpoint, "list_messages", "{}").output().await;
        let line = refusal(output.unwrap(), 1);
        assert!(line.starts_with("plane: endpoint-refused: "), "{line}");
        assert!(line.contains(rule) && !line.contains("hunter2"), "{line}");
    }
}

#[tokio::test]
async fn arguments_that_are_not_an_object_make_no_request() {
    let plane = Server::plane().await;
    let (endpoint, mut requests) = relay::holding(plane.port(), &["POST"]).await;
    let (deep, secret) = ("[".repeat(10_000), format!("\"{BEARER}\""));
    for json in ["{", "[]", "null", "", "{} {}", &deep, &secret] {
        let output = call(&endpoint, "list_messages", json).output().await;
        assert!(refusal(output.unwrap(), 2).contains("must be a JSON object"));
    }
    assert!(requests.try_recv().is_err());
}

#[tokio::test]
async fn a_missing_wrong_or_unusable_bearer_is_named_as_such() {
    let plane = Server::plane().await;
    for (bearer, expected) in [
        (None, "unauthorized: the plane answered HTTP 401: it wants"),
        (
            Some("hunter2"),
            "unauthorized: the plane answered HTTP 401: it refused",
        ),
        (Some("hunter2\r\n"), "bearer-invalid: "),
    ] {
        let mut command = call(&plane.endpoint, "list_messages", "{}");
        command.env_remove("PLANE_BEARER");
        command.envs(bearer.map(|bearer| ("PLANE_BEARER", bearer)));
        let line = refusal(command.output().await.unwrap(), 1);
        assert!(
            line.contains(expected) && !line.contains("hunter2"),
            "{line}"
        );
    }
}

#[tokio::test]
async fn a_tool_error_is_one_line_without_the_bearer_or_control_characters() {
    let plane = Server::plane().await;
    let json = format!(r#"{{"to": "{BEARER}\n\u001b[2J"}}"#);
    let output = call(&plane.endpoint, "list_messages", &json).output().await;
    assert_eq!(
        refusal(output.unwrap(), 1),
        r"plane: tool-error: Unauthorized: no CAN_READ_INBOX_OF permission for [redacted]\n\u{1b}[2J"
    );
}

#[tokio::test]
async fn a_refused_identity_exits_only_after_its_delete() {
    let bob = Server::start(plane().args(["serve", "--port", "0", "--identity", "bob"])).await;
    let (endpoint, mut held) = relay::holding(bob.port(), &["DELETE /"]).await;
    let running = tokio::spawn(call(&endpoint, "add_message", HELLO).output());
    let delete = held.recv().await.unwrap();
    assert!(!running.is_finished());
    drop(delete);
    assert_eq!(
        refusal(running.await.unwrap().unwrap(), 1),
        "plane: identity-mismatch: expected to be @ada, but the plane says @bob"
    );
}

#[tokio::test]
async fn repeated_signals_still_await_the_delete_and_report_the_call_as_ambiguous() {
    let plane = Server::plane().await;
    for signal in ["INT", "TERM"] {
        let (endpoint, mut held) = relay::holding(plane.port(), &["hello", "DELETE /"]).await;
        let mut command = call(&endpoint, "add_message", HELLO);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut kill = Command::new("sh");
        kill.args(["-c", &format!("kill -{signal} {}", child.id().unwrap())]);

        let _write = held.recv().await.unwrap();
        assert!(kill.status().await.unwrap().success());
        let (request, release) = held.recv().await.unwrap();
        assert!(request.starts_with("DELETE /mcp"), "{request}");
        assert!(kill.status().await.unwrap().success());
        assert_eq!(child.try_wait().unwrap(), None);

        drop(release);
        let line = refusal(child.wait_with_output().await.unwrap(), 1);
        assert!(
            line.contains("ambiguous: the call failed (closed)"),
            "{line}"
        );
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn https_needs_a_trusted_certificate_for_the_very_host() {
    let plane = Server::plane().await;
    let (good, good_root) = relay::tls(plane.port(), "127.0.0.1").await;
    let (misnamed, misnamed_root) = relay::tls(plane.port(), "localhost").await;
    let trusting = async |root: &str, endpoint: &str| {
        let roots = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&roots, root).unwrap();
        let mut command = call(endpoint, "list_permissions", "{}");
        command
            .env("SSL_CERT_FILE", roots.path())
            .env_remove("SSL_CERT_DIR");
        command.output().await.unwrap()
    };
    assert_eq!(
        payload(trusting(&good_root, &good).await)["identity"],
        "@ada"
    );
    for endpoint in [&good, &misnamed] {
        let line = refusal(trusting(&misnamed_root, endpoint).await, 1);
        assert!(
            line.contains("unreachable") && line.contains("TLS"),
            "{line}"
        );
    }
    let with_no_roots = trusting("", &plane.endpoint).await;
    assert_eq!(payload(with_no_roots)["identity"], "@ada");
}
