//! `episode serve`, running in a scratch folder.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, ExitStatus, Stdio};

use episode_client::Client;
pub use episode_fixtures::{cases, episode_id};
use episode_kernel::Json;
use episode_ors::{Call, Key, Surface, Transport, TransportError};
use rustix::process::{Pid, Signal, kill_process};

use crate::shell::Shell;

pub const RETRY: &str = "fixtures/retry/package";

pub fn keyed(submission: Json, key: &str) -> Call {
    Call::new(submission, Key::Given(key.to_owned()))
}

/// Dropping it kills the process.
pub struct Served {
    process: Child,
    pub address: SocketAddr,
}

impl Served {
    pub fn start(shell: &Shell, flags: &[&str]) -> Self {
        let mut command = shell.command(
            "serve package --output out --port 0 --platform linux-x86_64",
            flags,
        );
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut banner = BufReader::new(process.stdout.take().unwrap()).lines();
        let line = banner.find_map(|line| line.ok().filter(|line| line.contains("listening")));
        let line = line.expect("the server ended before it listened");
        let address = line
            .split("http://")
            .nth(1)
            .unwrap()
            .strip_suffix("/ors/v1")
            .unwrap();
        Self {
            process,
            address: address.parse().unwrap(),
        }
    }

    pub fn client(&self, surface: Surface) -> Client {
        Client::new(self.address, surface)
    }

    pub fn first_task(&self) -> String {
        let listed = self
            .client(Surface::V1)
            .request("GET /ors/v1/tasks", &[], "")
            .unwrap()
            .value()
            .unwrap();
        listed["tasks"].as_array().unwrap()[0]
            .as_str()
            .unwrap()
            .to_owned()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    pub fn wait(&mut self) -> ExitStatus {
        self.process.wait().unwrap()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Opens, submits and closes, and returns the output even if the close is lost.
pub fn episode(client: &Client, task_id: &str, submission: Json) -> Result<Json, TransportError> {
    let session = client.open(task_id)?;
    let output = client.submit(&session, &keyed(submission, "key"))?;
    let _ = client.close(&session);
    Ok(output)
}
