//! The launch contract.

use std::io::ErrorKind;

use plane_client::launch::{ProbeAnswer, claim};
use racelaw::{Gate, expect_eq, law};
use serde_json::json;

use crate::rig::host::{PLANE_BASE, Scripted, node, source};
use crate::rig::*;

/// Launches a host that must fail with `code`, having done `before` and nothing else.
async fn expect_failure(host: Scripted, base: &'static str, before: &str, code: &str) {
    let (plane, diary) = (host.plane.clone(), host.diary.clone());
    let status = start("launch", host.launch(base)).finished().await;
    let diary = diary.read();
    expect_eq!(
        diary.split(": ").next(),
        Some(&*format!("{before}log {code}")),
        "the diary"
    );
    expect_eq!(status, 1, "the exit status");
    plane.expect("i0");
}

/// The claim comes from the identity sources alone.
#[law(P29, once)]
fn the_claim_comes_from_the_first_source_with_a_login() {
    for (username, shown) in [(Some("Ada"), "Ada"), (None, "ada")] {
        let first = source("ada", username, "env-var");
        let sources = [Box::new(|| None), first, source("bob", None, "gh")];
        let expected = json!({
            "userId": "ada", "username": shown, "agentIdentityNodeId": "@ada", "source": "env-var",
        });
        expect_eq!(json!(claim(&sources).unwrap()), expected, "the claim");
    }
    let unusable = [source("a b", None, "env-var"), source("bob", None, "gh")];
    expect_eq!(
        claim(&unusable).unwrap_err().code(),
        "viewer-unresolved",
        "the code"
    );
}

/// No identity, no launch.
#[law(P30, prove, seams_only)]
async fn no_identity_no_launch() {
    for base in [PLANE_BASE, ""] {
        let mut host = Scripted::new();
        host.sources = vec![Box::new(|| None), Box::new(|| None)];
        expect_failure(host, base, "", "viewer-unresolved").await;
    }
}

fn occupied(host: &mut Scripted, status: u16, body: &str) {
    host.listen_error = Some(ErrorKind::AddrInUse);
    host.incumbent = ProbeAnswer::Http(status, body.into());
}

const OURS: &str = r#"{"result": {"agentIdentityNodeId": "@ada", "pid": 42}}"#;
const THEIRS: &str = r#"{"result": {"agentIdentityNodeId": "@bob", "pid": 42}}"#;

/// How to bring an exit about, its status, and what the log must say.
type Exit = (fn(&mut Scripted), u8, &'static str);

const EXITS: [Exit; 11] = [
    (|host| host.plane.say("@eve"), 1, "log identity-mismatch: "),
    (
        |host| host.failing = "wire",
        1,
        "log startup-failed: wiring",
    ),
    (
        |host| host.listen_error = Some(ErrorKind::PermissionDenied),
        1,
        "log startup-failed: listening",
    ),
    (
        |host| {
            occupied(host, 200, OURS);
            host.failing = "probe";
        },
        1,
        "log startup-failed: the port is in use and could not be probed",
    ),
    (
        |host| occupied(host, 200, OURS),
        0,
        "log reusing process 42",
    ),
    (
        |host| host.listen_error = Some(ErrorKind::AddrInUse),
        1,
        "log port-occupied: port 8083 is held by a process that does not answer;",
    ),
    (
        |host| occupied(host, 401, OURS),
        1,
        "refuses this process bearer",
    ),
    (|host| occupied(host, 500, OURS), 1, "answers HTTP 500"),
    (
        |host| occupied(host, 200, "<html>"),
        1,
        "does not answer in JSON",
    ),
    (
        |host| occupied(host, 200, THEIRS),
        1,
        "serves another viewer",
    ),
    (
        |host| host.signal = Some(<Gate>::holding_all("signal")),
        0,
        "log plane mode: the viewer is @ada, verified by http://127.0.0.1:3102/mc/mcp; \
         wire; listen on 127.0.0.1:8083 as @ada; stop",
    ),
];

/// A plane-mode launch never touches the host graph, and awaits close on every exit.
#[law(P31, prove, seams_only)]
async fn a_plane_mode_launch_awaits_close_on_every_exit() {
    let (arrange, status, logged) = EXITS[racelaw::choose(EXITS.len())];
    let mut host = Scripted::new();
    arrange(&mut host);
    let (plane, diary, signal) = (host.plane.clone(), host.diary.clone(), host.signal.clone());
    let delete = plane.hold(Kind::Delete, "DELETE");
    let launch = start("launch", host.launch(PLANE_BASE));
    launch.expect_pending().await;
    if let Some(signal) = signal {
        plane.expect("d0");
        signal.open();
        launch.expect_pending().await;
    }
    assert!(
        !diary.read().contains("; stop"),
        "the listener stops before close ends"
    );
    delete.open();
    expect_eq!(launch.finished().await, status, "the exit status");
    plane.expect("i1 p1 d1");
    let diary = diary.read();
    assert!(diary.contains(logged), "{diary:?} lacks {logged:?}");
    assert!(
        !diary.contains("graph") && !diary.contains("services"),
        "{diary}"
    );
}

#[law(P31, part = "early-signal", prove, seams_only)]
async fn a_signal_during_init_still_awaits_close() {
    let (mut host, signal) = (Scripted::new(), <Gate>::holding_all("signal"));
    host.signal = Some(signal.clone());
    let plane = host.plane.clone();
    let open = plane.hold(Kind::Open, "open");
    let launch = start("launch", host.launch(PLANE_BASE));
    launch.expect_pending().await;
    signal.open();
    launch.expect_pending().await;
    open.open();
    expect_eq!(launch.finished().await, 0, "the exit status");
    plane.expect("i1 p0 d1");
}

/// In-process mode binds the graph's node.
#[law(P32, prove, seams_only)]
async fn in_process_mode_binds_the_graphs_node() {
    for base in ["", " \t"] {
        let (mut host, signal) = (Scripted::new(), <Gate>::holding_all("signal"));
        host.signal = Some(signal.clone());
        let (plane, diary) = (host.plane.clone(), host.diary.clone());
        let launch = start("launch", host.launch(base));
        launch.expect_pending().await;
        signal.open();
        expect_eq!(launch.finished().await, 0, "the exit status");
        let expected = "open graph; ready; node; \
            log in-process mode: the viewer is @ada, verified by the host graph; \
            services; wire; listen on 127.0.0.1:8083 as @ada; stop";
        expect_eq!(diary.read(), expected, "the diary");
        plane.expect("i0");
    }
}

/// A broken graph stops an in-process launch.
#[law(P33, prove, seams_only)]
async fn a_broken_graph_stops_the_launch() {
    let mut done = String::new();
    for part in ["open graph", "ready", "node"] {
        done += &format!("{part}; ");
        let mut host = Scripted::new();
        host.failing = part;
        expect_failure(host, "", &done, "graph-unavailable").await;
    }
}

/// An unknown viewer stops an in-process launch.
#[law(P34, prove, seams_only)]
async fn an_unknown_viewer_stops_the_launch() {
    for node in [None, node("Repository")] {
        let mut host = Scripted::new();
        host.node = node;
        expect_failure(host, "", "open graph; ready; node; ", "viewer-unknown").await;
    }
}
