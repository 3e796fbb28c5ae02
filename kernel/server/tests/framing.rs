//! Framing and limits, as raw bytes on a loopback socket.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::time::Duration;

use episode_kernel::Package;
use episode_ors::{Adapter, Offer, Settings};
use episode_server::{Address, Limits, Running, Server};
use racelaw_seams::Real;
use tempfile::TempDir;

const SOON: Duration = Duration::from_millis(100);
const COUNT: &str = "POST /residency/num_tasks HTTP/1.1\r\nHost: localhost\r\n";
const HEALTH: &str = "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n";

struct Served {
    address: SocketAddr,
    running: Running,
    _output: TempDir,
}

fn serve_on(host: &str, lower: impl FnOnce(&mut Limits)) -> io::Result<Served> {
    let (output, mut limits) = (tempfile::tempdir()?, Limits::default());
    lower(&mut limits);
    let package = Package::open("../../fixtures/retry/package".as_ref()).unwrap();
    let offer = Offer::of(&package, None).unwrap();
    let adapter = Adapter::<Real, Real>::admit(offer, Settings::new(output.path()), Real).unwrap();
    let server = Server::bind(&Address::new(host, 0, false).unwrap(), adapter, limits)?;
    Ok(Served {
        address: server.address(),
        running: server.start()?,
        _output: output,
    })
}

fn serve(lower: impl FnOnce(&mut Limits)) -> Served {
    serve_on("localhost", lower).unwrap()
}

impl Served {
    fn send(&self, bytes: &str) -> TcpStream {
        let mut socket = TcpStream::connect(self.address).unwrap();
        socket
            .set_read_timeout(Some(Duration::from_secs(30)))
            .unwrap();
        socket.write_all(bytes.as_bytes()).unwrap();
        socket
    }

    fn exchange(&self, bytes: &str) -> String {
        let socket = self.send(bytes);
        socket.shutdown(Shutdown::Write).unwrap();
        io::read_to_string(socket).unwrap()
    }
}

/// Requires one refusal, and then the server's close.
#[track_caller]
fn expect_last(socket: TcpStream, status: &str, code: &str) -> String {
    let reply = io::read_to_string(socket).unwrap();
    assert!(reply.starts_with(&format!("HTTP/1.1 {status}")), "{reply}");
    assert!(reply.contains(&format!(r#""code":"{code}""#)), "{reply}");
    assert_eq!(reply.matches("HTTP/1.1 ").count(), 1, "{reply}");
    reply
}

#[test]
fn chunked_continued_and_pipelined_requests_are_answered() {
    let served = serve(|_| {});
    let chunks = "9\r\n{\"split\":\r\n6\r\n\"all\"}\r\n0\r\n\r\n";
    let replies = served.exchange(&format!(
        "{COUNT}Transfer-Encoding: chunked\r\n\r\n{chunks}{HEALTH}"
    ));
    assert!(
        replies.contains(r#"{"num_tasks":2}"#) && replies.ends_with(r#"{"status":"ok"}"#),
        "{replies}"
    );

    let mut socket = served.send(&format!(
        "{COUNT}Expect: 100-continue\r\nContent-Length: 15\r\nConnection: close\r\n\r\n"
    ));
    let mut go_on = [0; 25];
    socket.read_exact(&mut go_on).unwrap();
    assert_eq!(&go_on, b"HTTP/1.1 100 Continue\r\n\r\n");
    socket.write_all(br#"{"split":"all"}"#).unwrap();
    assert!(
        io::read_to_string(socket)
            .unwrap()
            .ends_with(r#"{"num_tasks":2}"#)
    );
}

#[test]
fn broken_framing_is_refused_with_its_code() {
    let served = serve(|_| {});
    for rest in [
        "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        "Content-Length: 1\r\nContent-Length: 2\r\n\r\n{}",
        "Content-Length: -1\r\n\r\n",
        "Transfer-Encoding: chunked\r\n\r\nzz\r\n",
        "no colon\r\n\r\n",
        &format!("Padding: {}\r\n\r\n", "x".repeat(65 << 10)),
    ] {
        expect_last(
            served.send(&format!("POST /create_session HTTP/1.1\r\n{rest}{HEALTH}")),
            "400",
            "ORS_BAD_REQUEST",
        );
    }
}

#[test]
fn an_unwanted_body_is_never_served_as_a_request() {
    let served = serve(|_| {});
    let oversized = served.send(&format!("{COUNT}Content-Length: 8388609\r\n\r\n{HEALTH}"));
    expect_last(oversized, "413", "ORS_BODY_TOO_LARGE");
    let misrouted = format!(
        "POST /absent HTTP/1.1\r\nContent-Length: {}\r\n\r\n{HEALTH}",
        HEALTH.len()
    );
    assert_eq!(served.exchange(&misrouted).matches("HTTP/1.1 ").count(), 1);
}

#[test]
fn a_body_may_reach_the_limit_and_not_pass_it() {
    let served = serve(|limits| limits.body_bytes = 100_000);
    let padded = |size: usize| {
        let body = r#"{"split":"all"}"#.to_owned() + &" ".repeat(size - 15);
        format!("{COUNT}Transfer-Encoding: chunked\r\n\r\n{size:x}\r\n{body}\r\n0\r\n\r\n")
    };
    assert!(
        served
            .exchange(&padded(100_000))
            .starts_with("HTTP/1.1 200")
    );
    expect_last(served.send(&padded(100_001)), "413", "ORS_BODY_TOO_LARGE");
}

#[test]
fn slow_and_idle_clients_are_cut_off() {
    let slow_head = serve(|limits| limits.head_time = SOON);
    expect_last(slow_head.send(COUNT), "408", "ORS_REQUEST_TIMEOUT");
    let slow_body = serve(|limits| limits.body_time = SOON);
    expect_last(
        slow_body.send(&format!("{COUNT}Content-Length: 9\r\n\r\n{{")),
        "408",
        "ORS_REQUEST_TIMEOUT",
    );
    let idle = serve(|limits| limits.idle_time = SOON * 10);
    assert!(
        io::read_to_string(idle.send(HEALTH))
            .unwrap()
            .ends_with(r#"{"status":"ok"}"#)
    );
}

#[test]
fn a_client_that_never_reads_is_cut_off() {
    let served = serve(|limits| limits.write_time = SOON);
    let mut socket = served.send("");
    socket
        .set_write_timeout(Some(Duration::from_secs(60)))
        .unwrap();
    let request = format!("GET /ors/v1/tasks/{0} HTTP/1.1\r\n\r\n", "x".repeat(50_000));
    let ended = (0..).find_map(|_| socket.write_all(request.as_bytes()).err());
    let kind = ended.unwrap().kind();
    assert!(
        matches!(
            kind,
            io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset
        ),
        "{kind}"
    );
}

#[test]
fn past_the_limits_on_connections_and_memory_a_client_is_told_to_retry() {
    let crowded = serve(|limits| limits.connections = 1);
    let _first = crowded.send("");
    assert!(expect_last(crowded.send(HEALTH), "503", "ORS_OVERLOADED").contains("retry-after: 1"));
    let full = serve(|limits| limits.held_bytes = 15);
    let count = |body: &str| format!("{COUNT}Content-Length: {}\r\n\r\n{body}", body.len());
    assert!(
        expect_last(
            full.send(&count(r#"{"split": "all"}"#)),
            "503",
            "ORS_OVERLOADED"
        )
        .contains("retry-after: 1")
    );
    assert_eq!(
        full.exchange(&count(r#"{"split":"all"}"#).repeat(3))
            .matches(" 200 OK")
            .count(),
        3
    );
}

#[test]
fn stopping_does_not_wait_for_unfinished_requests() {
    let served = serve(|limits| limits.grace = Duration::from_secs(8));
    let _waiting =
        ["", COUNT, &format!("{COUNT}Content-Length: 9\r\n\r\n")].map(|bytes| served.send(bytes));
    served.exchange(HEALTH);
    assert!(served.running.drain());
}

#[test]
fn a_range_of_tasks_counts_from_either_end_and_is_clamped() {
    let served = serve(|_| {});
    for (bounds, tasks) in [
        ("null", 2),
        ("-1", 1),
        ("-9, \"stop\": 9", 2),
        ("0, \"stop\": -1", 1),
        ("2, \"stop\": 1", 0),
    ] {
        let body = format!(r#"{{"split": "all", "start": {bounds}}}"#);
        let reply = served.exchange(&format!(
            "POST /residency/task_range HTTP/1.1\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        ));
        assert!(reply.starts_with("HTTP/1.1 200"), "{reply}");
        assert_eq!(reply.matches("task_id").count(), tasks, "{bounds}");
    }
}

#[test]
fn the_ipv6_loopback_binds_wherever_the_host_has_it() {
    let has_it = std::net::TcpListener::bind("[::1]:0").is_ok();
    let answered =
        serve_on("::1", |_| {}).map(|served| served.exchange(HEALTH).starts_with("HTTP/1.1 200"));
    assert_eq!(answered.ok(), has_it.then_some(true));
}
