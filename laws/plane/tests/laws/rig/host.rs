//! A host whose every part follows a script, and which keeps a diary of what a launch does.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use futures_util::future::{BoxFuture, pending};
use plane_client::adapters::{Adapters, Tools};
use plane_client::launch::{
    self, Door, Graph, Host, HostError, IdentitySource, Login, Node, ProbeAnswer, ProcessBearer,
    Settings, Viewer,
};
use plane_client::{Arguments, Bearer, Endpoint, Error, Identity};
use racelaw::sync::Mutex;
use racelaw::{Gate, Sim};
use serde_json::{Value, json};

use super::{BEARER, Over, Plane};

/// 32 bytes in base64url.
pub const PROCESS_BEARER: &str = "cHJvY2Vzcy1iZWFyZXItb2YtMzItYnl0ZXMtbG9uZyE";
pub const PLANE_BASE: &str = " http://127.0.0.1:3102// ";

pub struct Scripted {
    pub plane: Plane,
    pub sources: Vec<Box<dyn IdentitySource>>,
    pub node: Option<Node>,
    /// The part that fails: `open graph`, `ready`, `node`, `wire` or `probe`.
    pub failing: &'static str,
    pub listen_error: Option<ErrorKind>,
    pub incumbent: ProbeAnswer,
    /// Opening it is the signal. With none, no signal comes.
    pub signal: Option<Gate>,
    pub diary: Diary,
}

#[derive(Clone)]
pub struct Diary(Arc<Mutex<Vec<String>>>);

#[derive(Clone)]
pub struct ScriptedGraph {
    node: Option<Node>,
    failing: &'static str,
    diary: Diary,
}

pub fn source(login: &str, username: Option<&str>, name: &str) -> Box<dyn IdentitySource> {
    let login = Login {
        github_login: login.into(),
        username: username.map(Into::into),
        source: name.into(),
    };
    Box::new(move || Some(login.clone()))
}

pub fn node(kind: &str) -> Option<Node> {
    let (id, kind) = ("@ada".into(), kind.into());
    Some(Node { id, kind })
}

impl Diary {
    fn write(&self, entry: impl Into<String>) {
        self.0.lock().unwrap().push(entry.into());
    }

    fn attempt(&self, part: &str, failing: &str) -> Result<(), HostError> {
        self.write(part);
        (part != failing).then_some(()).ok_or("scripted".into())
    }

    /// The entries so far, joined by `; `.
    pub fn read(&self) -> String {
        self.0.lock().unwrap().join("; ")
    }
}

impl Scripted {
    /// A host of `ada` on which everything works.
    pub fn new() -> Self {
        Self {
            plane: Plane::new(),
            sources: vec![source("ada", None, "env-var")],
            node: node("AgentIdentity"),
            failing: "",
            listen_error: None,
            incumbent: ProbeAnswer::Unreachable,
            signal: None,
            diary: Diary(Arc::new(Mutex::named("diary", Vec::new()))),
        }
    }

    pub async fn launch(self, plane_base: &str) -> u8 {
        let settings = Settings {
            plane_base: plane_base.into(),
            plane_bearer: BEARER.into(),
            process_bearer: PROCESS_BEARER.into(),
            port: 8083,
            ..Settings::default()
        };
        launch::launch(&self, &settings).await
    }
}

impl Host for Scripted {
    type Runtime = Sim;
    type Transport = Over<Plane>;
    type Graph = ScriptedGraph;
    type App = ();
    type Listener = ();

    fn identity_sources(&self) -> &[Box<dyn IdentitySource>] {
        &self.sources
    }

    fn transport(&self, endpoint: &Endpoint, bearer: &Bearer) -> Over<Plane> {
        assert_eq!(bearer.expose(), Some(BEARER), "the plane's bearer");
        self.diary.write(format!("dial {endpoint}"));
        Over(self.plane.clone())
    }

    async fn open_graph(&self) -> Result<ScriptedGraph, HostError> {
        self.diary.attempt("open graph", self.failing)?;
        Ok(ScriptedGraph {
            node: self.node.clone(),
            failing: self.failing,
            diary: self.diary.clone(),
        })
    }

    fn services(&self, graph: ScriptedGraph, _: &Viewer) -> impl Tools {
        self.diary.write("services");
        graph
    }

    async fn wire(&self, _: Adapters) -> Result<(), HostError> {
        self.diary.attempt("wire", self.failing)
    }

    async fn listen(&self, (): (), door: Door) -> io::Result<()> {
        assert_eq!(door.admit(BEARER), None, "the plane's bearer opens no door");
        let viewer = door.admit(PROCESS_BEARER).expect("the process bearer does");
        let (address, viewer) = (door.address(), &viewer.agent_identity_node_id);
        self.diary.write(format!("listen on {address} as {viewer}"));
        self.listen_error.map_or(Ok(()), |kind| Err(kind.into()))
    }

    async fn probe(&self, url: &str, bearer: &ProcessBearer) -> Result<ProbeAnswer, HostError> {
        assert_eq!(url, "http://127.0.0.1:8083/fleet/probe");
        assert_eq!(bearer.expose(), PROCESS_BEARER);
        self.diary.attempt("probe", self.failing)?;
        Ok(self.incumbent.clone())
    }

    async fn shutdown(&self) {
        match &self.signal {
            Some(signal) => drop(signal.enter_async().await),
            None => pending().await,
        }
    }

    async fn stop(&self, (): ()) {
        self.diary.write("stop");
    }

    fn log(&self, line: &str) {
        let leaks = line.contains(BEARER) || line.contains(PROCESS_BEARER);
        assert!(!leaks, "a log line holds a bearer");
        self.diary.write(format!("log {line}"));
    }
}

impl Graph for ScriptedGraph {
    async fn ready(&self) -> Result<(), HostError> {
        self.diary.attempt("ready", self.failing)
    }

    async fn node(&self, id: &Identity) -> Result<Option<Node>, HostError> {
        self.diary.attempt("node", self.failing)?;
        Ok(self.node.clone().filter(|node| node.id == id.as_str()))
    }
}

impl Tools for ScriptedGraph {
    fn call<'a>(&'a self, _: &'a str, _: &'a Arguments) -> BoxFuture<'a, Result<Value, Error>> {
        Box::pin(async { Ok(json!({"messages": []})) })
    }
}
