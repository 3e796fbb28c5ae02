//! The client against servers on the official Python and TypeScript MCP SDKs.
//!
//! `cargo xtask test` installs the servers under `target/peers`, and runs these tests.

use std::path::Path;

use plane_client::http::{self, HttpClient};
use plane_client::{Arguments, Error};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::process::{BEARER, Server, object};
use crate::serve::connected;

#[derive(Clone, Copy)]
struct Peer {
    python: bool,
    json: bool,
}

impl Peer {
    async fn start(self, port: u16, identity: &str) -> Server {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        let installed = root.join(match self.python {
            true => "target/peers/python/bin/python",
            false => "target/peers/typescript/plane.js",
        });
        let advice = "run `cargo xtask test` to install it";
        assert!(installed.exists(), "{installed:?} is missing: {advice}");
        let (program, script) = match self.python {
            true => (installed, root.join("fixtures/peers/python/plane.py")),
            false => ("node".into(), installed),
        };
        let mut command = Command::new(program);
        command.arg(script).args(self.json.then_some("--json"));
        Server::start(command.args(["--port", &port.to_string(), "--identity", identity])).await
    }
}

async fn write(client: &HttpClient, subject: &str) -> Result<Value, Error> {
    let draft = json!({"to": "@bob", "subject": subject, "body": "héllo\n"});
    client.add_message(&object(draft)).await
}

async fn refusals_and_a_whole_life(peer: Peer) {
    let server = peer.start(0, "@ada").await;
    let stranger = http::client(&server.endpoint, "wrong").unwrap();
    assert_eq!(
        stranger.init("@ada").await.unwrap_err().code(),
        "unauthorized"
    );
    let client = http::client(&server.endpoint, BEARER).unwrap();
    assert_eq!(
        client.init("@bob").await.unwrap_err().code(),
        "identity-mismatch"
    );

    client.init("@ada").await.unwrap();
    assert_eq!(
        write(&client, "hi").await.unwrap()["messageId"],
        "MESSAGE:1"
    );
    let unknown = client.call_tool("unknown", &Arguments::new()).await;
    assert_eq!(unknown.unwrap_err().code(), "tool-error");
    let listed = client.list_messages(&Arguments::new()).await.unwrap();
    assert_eq!(listed["messages"][0]["body"], "héllo\n");
    client.close().await;
    let seen = "initialize proof delete initialize proof commit delete";
    assert_eq!(server.stop().await, seen);
}

async fn a_reply_lost_after_the_commit(peer: Peer) {
    let server = peer.start(0, "@ada").await;
    let client = connected(&server.endpoint).await;
    assert_eq!(
        write(&client, "lose-reply").await.unwrap_err().code(),
        "ambiguous"
    );
    let listed = client.list_messages(&Arguments::new()).await.unwrap();
    assert_eq!(listed["messages"].as_array().unwrap().len(), 1);
    client.close().await;
    let seen = "initialize proof commit delete initialize proof delete";
    assert_eq!(server.stop().await, seen);
}

async fn restarts_between_calls(peer: Peer) {
    let first = peer.start(0, "@ada").await;
    let (port, client) = (first.port(), connected(&first.endpoint).await);
    assert_eq!(first.stop().await, "initialize proof");

    let restarted = peer.start(port, "@ada").await;
    write(&client, "after a restart").await.unwrap();
    assert_eq!(restarted.stop().await, "delete initialize proof commit");

    assert_eq!(
        write(&client, "while down").await.unwrap_err().code(),
        "ambiguous"
    );
    let back = peer.start(port, "@ada").await;
    write(&client, "once it is back").await.unwrap();
    assert_eq!(back.stop().await, "initialize proof commit");

    let impostor = peer.start(port, "@eve").await;
    let refused = write(&client, "as somebody else").await.unwrap_err();
    assert!(
        refused.is_binding_failure() && refused.recovering,
        "{refused}"
    );
    client.close().await;
    assert_eq!(impostor.stop().await, "delete initialize proof delete");
}

macro_rules! against {
    ($name:ident, $peer:expr) => {
        mod $name {
            use super::*;

            #[tokio::test]
            #[ignore = "needs the peers that `cargo xtask test` installs"]
            async fn only_the_right_bearer_and_identity_can_write_and_read() {
                refusals_and_a_whole_life($peer).await;
            }

            #[tokio::test]
            #[ignore = "needs the peers that `cargo xtask test` installs"]
            async fn a_write_whose_reply_is_lost_commits_once() {
                a_reply_lost_after_the_commit($peer).await;
            }

            #[tokio::test]
            #[ignore = "needs the peers that `cargo xtask test` installs"]
            async fn each_restarted_server_is_proven_again() {
                restarts_between_calls($peer).await;
            }
        }
    };
}

against!(
    python_sse,
    Peer {
        python: true,
        json: false
    }
);
against!(
    python_json,
    Peer {
        python: true,
        json: true
    }
);
against!(
    typescript_sse,
    Peer {
        python: false,
        json: false
    }
);
against!(
    typescript_json,
    Peer {
        python: false,
        json: true
    }
);
