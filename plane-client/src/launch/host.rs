//! The parts that a host hands to a launch.

use std::io;
use std::net::SocketAddr;

use racelaw_seams::Entropy;

use super::{IdentitySource, ProcessBearer, Viewer};
use crate::adapters::{Adapters, Tools};
use crate::{Bearer, Endpoint, Identity, Seams, Transport};

/// A failure of one of the host's own parts.
pub type HostError = Box<dyn std::error::Error + Send + Sync>;

/// A long-running program that serves one viewer on loopback.
pub trait Host: Sync {
    /// Its locks, timers and entropy.
    type Runtime: Seams + Entropy;
    /// Its way to a plane.
    type Transport: Transport;
    /// Its own graph.
    type Graph: Graph;
    /// What its listener serves.
    type App: Send;
    /// Its running listener.
    type Listener: Send;

    /// The places to look for a login, in order.
    fn identity_sources(&self) -> &[Box<dyn IdentitySource>];

    /// Makes the transport. Only plane mode calls it.
    fn transport(&self, endpoint: &Endpoint, bearer: &Bearer) -> Self::Transport;

    /// Opens the graph. Only in-process mode calls it.
    fn open_graph(&self) -> impl Future<Output = Result<Self::Graph, HostError>> + Send;

    /// Makes the in-process services. Only in-process mode calls it.
    fn services(&self, graph: Self::Graph, viewer: &Viewer) -> impl Tools;

    /// Builds the app on the adapters.
    fn wire(&self, adapters: Adapters)
    -> impl Future<Output = Result<Self::App, HostError>> + Send;

    /// Starts serving on the door's address. Each request gets its viewer from [`Door::admit`].
    fn listen(
        &self,
        app: Self::App,
        door: Door,
    ) -> impl Future<Output = io::Result<Self::Listener>> + Send;

    /// Sends `GET url` with the bearer, to the process that already has the port.
    fn probe(
        &self,
        url: &str,
        bearer: &ProcessBearer,
    ) -> impl Future<Output = Result<ProbeAnswer, HostError>> + Send;

    /// Completes at the first SIGINT or SIGTERM. Later ones must not end the process.
    fn shutdown(&self) -> impl Future<Output = ()> + Send;

    /// Stops the listener.
    fn stop(&self, listener: Self::Listener) -> impl Future<Output = ()> + Send;

    /// Writes one line to the log.
    fn log(&self, line: &str);
}

/// The host's own graph.
pub trait Graph: Send + Sync {
    /// Completes once the graph can be read.
    fn ready(&self) -> impl Future<Output = Result<(), HostError>> + Send;

    /// Fetches a node.
    fn node(&self, id: &Identity) -> impl Future<Output = Result<Option<Node>, HostError>> + Send;
}

/// A node of the graph.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// Its id.
    pub id: String,
    /// Its type.
    pub kind: String,
}

/// What the process that has the port said.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProbeAnswer {
    /// Nothing.
    Unreachable,
    /// This status and body.
    Http(u16, Vec<u8>),
}

/// Where a listener listens, and who its requests are from.
#[derive(Clone, Debug)]
pub struct Door {
    address: SocketAddr,
    pub(super) viewer: Viewer,
    bearer: ProcessBearer,
}

impl Door {
    pub(super) fn new(address: SocketAddr, viewer: Viewer, bearer: ProcessBearer) -> Self {
        Self {
            address,
            viewer,
            bearer,
        }
    }

    /// The loopback address to listen on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The process bearer, to hand to the host's own front end.
    pub fn bearer(&self) -> &ProcessBearer {
        &self.bearer
    }

    /// The viewer to stamp on a request, if the bearer `token` that it carries is the process's.
    pub fn admit(&self, token: &str) -> Option<&Viewer> {
        self.bearer.matches(token).then_some(&self.viewer)
    }

    pub(super) fn identity(&self) -> &Identity {
        &self.viewer.agent_identity_node_id
    }
}
