//! The real server on a loopback socket, with a clock that the law moves.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use episode_client::{Client, Reply};
use episode_kernel::Json;
use episode_ors::{Adapter, Surface};
use episode_server::{Address, Limits, Running, Server};
use racelaw::disk::SimDisk;
use racelaw::seams::{Clock, Entropy, Locks, Real, RealLock, RealMonitor};

use crate::fixtures::{SURFACES, offer};
use crate::rig::{Session, Setup};

/// Each part of a law has a process, and so a clock, of its own.
static SECONDS: AtomicU64 = AtomicU64::new(0);

pub struct Wound;

impl Locks for Wound {
    type Lock<T: Send> = RealLock<T>;
    type Monitor<T: Send> = RealMonitor<T>;

    fn lock<T: Send>(name: &'static str, value: T) -> RealLock<T> {
        Real::lock(name, value)
    }

    fn monitor<T: Send>(name: &'static str, value: T) -> RealMonitor<T> {
        Real::monitor(name, value)
    }
}

impl Entropy for Wound {
    fn fill(bytes: &mut [u8]) {
        Real::fill(bytes);
    }
}

impl Clock for Wound {
    fn now() -> Duration {
        Duration::from_secs(SECONDS.load(Ordering::SeqCst))
    }

    fn wall() -> SystemTime {
        Real::wall()
    }

    fn sleep(span: Duration) {
        SECONDS.fetch_add(span.as_secs(), Ordering::SeqCst);
    }
}

pub struct Web {
    pub setup: Setup,
    pub adapter: Arc<Adapter<Wound, SimDisk>>,
    pub address: SocketAddr,
    _running: Running,
}

impl Web {
    pub fn serve(setup: Setup) -> Self {
        Self::within(Limits::default(), setup)
    }

    pub fn within(limits: Limits, setup: Setup) -> Self {
        let (adapter, address) = (setup.admit(), Address::new("127.0.0.1", 0, false).unwrap());
        let server = Server::bind(&address, adapter.clone(), limits).unwrap();
        Self {
            setup,
            adapter,
            address: server.address(),
            _running: server.start().unwrap(),
        }
    }

    pub fn retry(split: &str) -> Self {
        Self::serve(Setup::of(offer(split)))
    }

    pub fn client(&self, surface: Surface) -> Client {
        Client::new(self.address, surface)
    }

    pub fn session(&self, surface: Surface) -> Session {
        Session::open(
            Arc::new(self.client(surface)),
            surface,
            self.setup.first_task(),
        )
    }

    /// A session in each dialect.
    pub fn sessions(&self) -> [Session; 2] {
        SURFACES.map(|surface| self.session(surface))
    }

    pub fn send(&self, line: &str, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> Reply {
        self.client(Surface::V1)
            .request(line, headers, body)
            .expect("a reply")
    }

    pub fn read(&self, line: &str) -> Json {
        self.send(line, &[], "").value().unwrap()
    }

    /// Sends a streamed call, and returns the socket with its reply unread.
    pub fn begin_call(&self, sid: &str, body: &Json) -> TcpStream {
        let (mut socket, body) = (TcpStream::connect(self.address).unwrap(), body.canonical());
        let head = "POST /residency/call HTTP/1.1\r\nHost: localhost";
        let length = body.len();
        write!(
            socket,
            "{head}\r\nX-Session-ID: {sid}\r\nContent-Length: {length}\r\n\r\n{body}"
        )
        .unwrap();
        socket
    }
}

/// Reads a stream until `marker` has come, which must be before its end.
pub fn read_past(socket: &mut TcpStream, marker: &str) {
    let mut seen = Vec::new();
    while !seen.ends_with(marker.as_bytes()) {
        assert!(
            !seen.ends_with(b"event: end"),
            "no {marker:?} in {}",
            String::from_utf8_lossy(&seen)
        );
        let mut byte = [0];
        socket.read_exact(&mut byte).unwrap();
        seen.extend(byte);
    }
}

/// Reads a stream up to its call id, which says that the call has made its claim.
pub fn call_id(socket: &mut TcpStream) -> String {
    read_past(socket, "event: task_id\ndata: ");
    let mut id = [0; 32];
    socket.read_exact(&mut id).unwrap();
    String::from_utf8(id.into()).unwrap()
}

#[track_caller]
pub fn expect_refusal(reply: Reply, status: u16, code: &str) -> Json {
    assert_eq!(reply.status, status, "{}", reply.body);
    crate::fixtures::refused(reply.value(), code)
}
