//! What the laws stand on: a scripted plane, three ways to reach it, and a client on each.

pub mod host;
pub mod ledger;
pub mod network;
mod plane;
mod route;
pub mod wire;

use std::fmt::Debug;
use std::time::Duration;

use plane_client::{Arguments, Bounds, Cause, Error, Fault, Identity, Outage};
use racelaw::seams::Clock;
use racelaw::task::{self, JoinHandle};
use racelaw::{Sim, expect_eq, time};
use serde_json::{Value, json};

pub use plane::{Act, Kind, Plane, structured, text, tool_error};
pub use route::{Over, Reply, Request, Route};

pub const ENDPOINT: &str = "http://127.0.0.1:3102/mcp";
pub const BEARER: &str = "s3cret-bearer";
pub const DROPPED: Fault = Fault::Other(Cause::Network(Outage::Broken));
pub const DOWN: Fault = Fault::Other(Cause::Network(Outage::Connect));

pub type Client = plane_client::Client<Sim, Over<Plane>>;

pub const fn http(status: u16) -> Fault {
    Fault::Other(Cause::Http(status))
}

pub fn client_at(endpoint: &str, plane: &Plane) -> Result<Client, Error> {
    Client::new(endpoint, BEARER, Bounds::default(), |_, _| {
        Over(plane.clone())
    })
}

/// A plane that says `@ada`, and a new client of it.
pub fn fresh() -> (Plane, Client) {
    let plane = Plane::new();
    let client = client_at(ENDPOINT, &plane).expect("the endpoint is good");
    (plane, client)
}

/// The same once `init("@ada")` has succeeded on S1.
pub async fn booted() -> (Plane, Client) {
    let (plane, client) = fresh();
    client.init("@ada").await.expect("the boot succeeds");
    (plane, client)
}

pub fn arguments(object: Value) -> Arguments {
    serde_json::from_value(object).expect("arguments are an object")
}

/// An `add_message` that can move to another task.
pub fn write<R: plane_client::Seams, T: plane_client::Transport>(
    client: &plane_client::Client<R, T>,
    subject: &str,
) -> impl Future<Output = Result<Value, Error>> + Send + use<R, T> {
    let client = client.clone();
    let draft = Arguments::from_iter([("subject".into(), json!(subject))]);
    async move { client.add_message(&draft).await }
}

pub async fn read<R: plane_client::Seams, T: plane_client::Transport>(
    client: &plane_client::Client<R, T>,
) -> Result<Value, Error> {
    client.list_messages(&Arguments::new()).await
}

/// An operation on a task of its own.
pub struct Running<A> {
    name: &'static str,
    task: JoinHandle<A>,
}

#[track_caller]
pub fn start<A: Send + 'static>(
    name: &'static str,
    operation: impl Future<Output = A> + Send + 'static,
) -> Running<A> {
    let task = task::spawn_named(name, operation);
    Running { name, task }
}

#[track_caller]
pub fn start_init(client: &Client, who: &'static str) -> Running<Result<Identity, Error>> {
    let client = client.clone();
    start("init", async move { client.init(who).await })
}

/// A close, which gives the plane's counts as they were when it returned.
#[track_caller]
pub fn start_close(client: &Client, plane: &Plane) -> Running<plane::Counts> {
    let (client, plane) = (client.clone(), plane.clone());
    start("close", async move {
        client.close().await;
        plane.counts()
    })
}

/// Lets every task run until it is blocked, since only then does the virtual clock move.
pub async fn settle() {
    time::sleep(Duration::from_nanos(1)).await;
}

/// What `operation` gives, and the virtual time that it takes.
pub async fn timed<A>(operation: impl Future<Output = A>) -> (A, Duration) {
    let began = Sim::now();
    let answer = operation.await;
    (answer, Sim::now() - began)
}

impl<A> Running<A> {
    /// Fails if the operation can finish as things stand.
    pub async fn expect_pending(&self) {
        settle().await;
        assert!(!self.task.is_finished(), "{} returned too early", self.name);
    }

    /// The result. Fails if the operation cannot finish as things stand.
    pub async fn finished(self) -> A {
        settle().await;
        assert!(self.task.is_finished(), "{} is still waiting", self.name);
        self.join().await
    }

    /// The result, however long it takes.
    pub async fn join(self) -> A {
        self.task.await.expect("the task was not aborted")
    }

    /// Drops the operation's future where it is blocked.
    pub async fn abandon(self) {
        self.expect_pending().await;
        self.task.abort();
        assert!(self.task.await.is_err(), "{} was dropped", self.name);
    }
}

/// Reading a result in a law.
pub trait Outcome<A> {
    /// The error, which must have this code.
    fn refused(self, code: &str) -> Error;

    /// The value.
    fn succeeded(self) -> A;
}

impl<A: Debug> Outcome<A> for Result<A, Error> {
    #[track_caller]
    fn refused(self, code: &str) -> Error {
        let observed = self.as_ref().map_or_else(Error::code, |_| "success");
        expect_eq!(observed, code, "the outcome");
        self.expect_err("no refusal is called success")
    }

    #[track_caller]
    fn succeeded(self) -> A {
        match self {
            Ok(value) => value,
            Err(error) => panic!("expected success, observed {error}"),
        }
    }
}
