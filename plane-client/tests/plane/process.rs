//! The processes that tests start. Each is killed when its handle is dropped.

use std::process::{Output, Stdio};

use plane_client::Arguments;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, ChildStdout, Command};

pub const BEARER: &str = "s3cret-bearer";

/// A server that prints its endpoint as its first line.
pub struct Server {
    pub endpoint: String,
    child: Child,
    stdout: BufReader<ChildStdout>,
}

impl Server {
    pub async fn start(command: &mut Command) -> Self {
        let command = command.env("PLANE_BEARER", BEARER).stdout(Stdio::piped());
        let mut child = command.kill_on_drop(true).spawn().unwrap();
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        let mut endpoint = String::new();
        stdout.read_line(&mut endpoint).await.unwrap();
        assert!(endpoint.starts_with("http://127.0.0.1:"), "{endpoint:?}");
        Self {
            endpoint: endpoint.trim().to_owned(),
            child,
            stdout,
        }
    }

    /// Starts `plane serve` as `@ada`.
    pub async fn plane() -> Self {
        Self::start(plane().args(["serve", "--port", "0"])).await
    }

    pub fn port(&self) -> u16 {
        url::Url::parse(&self.endpoint).unwrap().port().unwrap()
    }

    /// Kills the server, and returns the rest of what it printed, on one line.
    pub async fn stop(mut self) -> String {
        self.child.kill().await.unwrap();
        let mut printed = String::new();
        self.stdout.read_to_string(&mut printed).await.unwrap();
        printed.trim().replace('\n', " ")
    }
}

pub fn plane() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_plane"));
    command.env("PLANE_BEARER", BEARER).kill_on_drop(true);
    command
}

/// `plane call` as `@ada`.
pub fn call(endpoint: &str, tool: &str, json: &str) -> Command {
    let mut command = plane();
    command.args([
        "call",
        "--endpoint",
        endpoint,
        "--identity",
        "@ada",
        tool,
        json,
    ]);
    command
}

pub fn payload(output: Output) -> Value {
    assert!(output.status.success(), "{output:?}");
    let stdout = String::from_utf8(output.stdout).unwrap();
    assert_eq!(stdout.lines().count(), 1);
    serde_json::from_str(&stdout).unwrap()
}

/// The one line of a run that failed with `status`.
pub fn refusal(output: Output, status: i32) -> String {
    assert_eq!(output.status.code(), Some(status), "{output:?}");
    assert_eq!(output.stdout, b"");
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!(stderr.lines().count(), 1, "{stderr}");
    assert!(!stderr.contains(BEARER), "{stderr}");
    stderr.trim_end().to_owned()
}

pub fn object(value: Value) -> Arguments {
    serde_json::from_value(value).unwrap()
}
