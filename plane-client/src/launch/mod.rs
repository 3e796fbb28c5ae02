//! The launch contract: how a host starts on a plane, or in process, and how it stops.
//!
//! Invariant: once a client exists, the only way out of [`launch`] is through its `close`. The
//! mode is decided once, and neither mode falls back to the other.

mod error;
mod host;
mod process_bearer;
mod viewer;

use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr};
use std::pin::{Pin, pin};

use futures_util::future::{Either, select};
use serde_json::Value;

pub use error::{Incumbent, LaunchError};
pub use host::{Door, Graph, Host, HostError, Node, ProbeAnswer};
pub use process_bearer::ProcessBearer;
pub use viewer::{IdentitySource, Login, Viewer, claim};

use crate::adapters::Adapters;
use crate::{Bounds, Client, Identity};

/// What a launch is told. It has no `Debug`, since it holds two secrets.
#[derive(Clone, Default)]
pub struct Settings {
    /// The plane's base URL. If it is blank, the host runs in process.
    pub plane_base: String,
    /// The plane's bearer. If it is empty, none is sent.
    pub plane_bearer: String,
    /// The bearer that guards the host's own listener. If it is empty, one is generated.
    pub process_bearer: String,
    /// The loopback port to listen on.
    pub port: u16,
    /// The client's time limits.
    pub bounds: Bounds,
}

/// How a launch that did not fail ended.
enum Exit<L> {
    /// A signal came, with the listener running unless it came during the start.
    Signalled(Option<L>),
    /// The same viewer is already served on the port.
    Reused,
}

type Ending<H> = Result<Exit<<H as Host>::Listener>, LaunchError>;

/// Starts `host`, serves until it is signalled, and returns the process's exit status.
pub async fn launch<H: Host>(host: &H, settings: &Settings) -> u8 {
    match run(host, settings).await {
        Ok(Exit::Signalled(Some(listener))) => {
            host.stop(listener).await;
            0
        }
        Ok(Exit::Signalled(None) | Exit::Reused) => 0,
        Err(error) => {
            host.log(&format!("{}: {error}", error.code()));
            1
        }
    }
}

async fn run<H: Host>(host: &H, settings: &Settings) -> Ending<H> {
    let bearer = ProcessBearer::new::<H::Runtime>(&settings.process_bearer)?;
    let viewer = claim(host.identity_sources())?;
    let address = SocketAddr::from((Ipv4Addr::LOCALHOST, settings.port));
    let door = Door::new(address, viewer, bearer);
    let base = settings.plane_base.trim();
    if base.is_empty() {
        return until_signalled(host, pin!(start_in_process(host, door))).await;
    }
    let endpoint = format!("{}/mc/mcp", base.trim_end_matches('/'));
    let client = Client::new(
        &endpoint,
        &settings.plane_bearer,
        settings.bounds,
        |endpoint, bearer| host.transport(endpoint, bearer),
    )?;
    let ending = until_signalled(host, pin!(start_on_plane(host, &client, door))).await;
    client.close().await;
    ending
}

/// Runs `start`, and then waits while its listener serves. A signal ends either.
async fn until_signalled<H: Host>(
    host: &H,
    start: Pin<&mut impl Future<Output = Result<Option<H::Listener>, LaunchError>>>,
) -> Ending<H> {
    match select(pin!(host.shutdown()), start).await {
        Either::Left(((), _)) => Ok(Exit::Signalled(None)),
        Either::Right((started, signal)) => match started? {
            Some(listener) => {
                signal.await;
                Ok(Exit::Signalled(Some(listener)))
            }
            None => Ok(Exit::Reused),
        },
    }
}

async fn start_on_plane<H: Host>(
    host: &H,
    client: &Client<H::Runtime, H::Transport>,
    door: Door,
) -> Result<Option<H::Listener>, LaunchError> {
    let viewer = client.init(door.identity().as_str()).await?;
    let endpoint = client.endpoint();
    host.log(&format!(
        "plane mode: the viewer is {viewer}, verified by {endpoint}"
    ));
    let adapters = Adapters::new::<H::Runtime>(client.clone(), viewer);
    listen(host, adapters, door).await
}

async fn start_in_process<H: Host>(
    host: &H,
    mut door: Door,
) -> Result<Option<H::Listener>, LaunchError> {
    let graph = host.open_graph().await.map_err(LaunchError::Graph)?;
    graph.ready().await.map_err(LaunchError::Graph)?;
    let viewer = look_up(&graph, door.identity()).await?;
    host.log(&format!(
        "in-process mode: the viewer is {viewer}, verified by the host graph"
    ));
    door.viewer.agent_identity_node_id = viewer.clone();
    let services = host.services(graph, &door.viewer);
    listen(host, Adapters::new::<H::Runtime>(services, viewer), door).await
}

async fn look_up(graph: &impl Graph, claimed: &Identity) -> Result<Identity, LaunchError> {
    let node = graph.node(claimed).await.map_err(LaunchError::Graph)?;
    let agent = node.filter(|node| node.kind == "AgentIdentity");
    let viewer = agent.and_then(|agent| Identity::normalise(&agent.id));
    viewer.ok_or_else(|| LaunchError::ViewerUnknown(claimed.clone()))
}

/// Wires and listens. `None` means that an incumbent already serves this viewer.
async fn listen<H: Host>(
    host: &H,
    adapters: Adapters,
    door: Door,
) -> Result<Option<H::Listener>, LaunchError> {
    let app = host.wire(adapters).await.map_err(LaunchError::Wiring)?;
    match host.listen(app, door.clone()).await {
        Ok(listener) => Ok(Some(listener)),
        Err(error) if error.kind() == ErrorKind::AddrInUse => {
            let (address, viewer) = (door.address(), door.identity());
            let url = format!("http://{address}/fleet/probe");
            let answer = host.probe(&url, door.bearer()).await;
            let pid = incumbent_pid(answer.map_err(LaunchError::Probe)?, viewer)
                .map_err(|incumbent| LaunchError::PortOccupied(address.port(), incumbent))?;
            host.log(&format!(
                "reusing process {pid}, which already serves {viewer} on {address}"
            ));
            Ok(None)
        }
        Err(error) => Err(LaunchError::Listen(error)),
    }
}

fn incumbent_pid(answer: ProbeAnswer, viewer: &Identity) -> Result<Value, Incumbent> {
    let body = match answer {
        ProbeAnswer::Unreachable => return Err(Incumbent::Unreachable),
        ProbeAnswer::Http(401, _) => return Err(Incumbent::Unauthorized),
        ProbeAnswer::Http(200..300, body) => body,
        ProbeAnswer::Http(status, _) => return Err(Incumbent::Status(status)),
    };
    let body: Value = serde_json::from_slice(&body).map_err(|_| Incumbent::NotJson)?;
    if body["result"]["agentIdentityNodeId"] != viewer.as_str() {
        return Err(Incumbent::OtherViewer);
    }
    Ok(body["result"]["pid"].clone())
}
