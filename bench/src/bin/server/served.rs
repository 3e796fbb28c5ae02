//! A server in this process, and clients that keep it busy.
//!
//! Invariant: every episode is distinct, so each is written and synced.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread;
use std::time::Instant;

use episode_client::Client;
use episode_kernel::{Json, Package};
use episode_ors::{Adapter, Call, Key, Offer, Settings, Surface, Transport};
use episode_server::{Address, Limits, Running, Server};
use racelaw_seams::Real;
use tempfile::TempDir;

pub const SURFACES: [(&str, Surface); 2] = [
    ("`/ors/v1`", Surface::V1),
    ("the standard", Surface::Standard),
];

/// A folder on the repository's own disk, as the system's temporary one may be in memory.
pub fn scratch() -> TempDir {
    tempfile::tempdir_in("target").unwrap()
}

pub struct Served {
    pub address: SocketAddr,
    pub task_id: String,
    sent: AtomicU64,
    _running: Running,
}

impl Served {
    pub fn new(package: &Package, output: &Path) -> Self {
        let (offer, mut settings) = (Offer::of(package, None).unwrap(), Settings::new(output));
        settings.scoring.session_limit = usize::MAX;
        let adapter = Adapter::<Real, Real>::admit(offer, settings, Real).unwrap();
        let task_id = adapter.briefs()[0].task_id().to_owned();
        let address = Address::new("127.0.0.1", 0, false).unwrap();
        let server = Server::bind(&address, adapter, Limits::default()).unwrap();
        Self {
            address: server.address(),
            task_id,
            sent: AtomicU64::new(0),
            _running: server.start().unwrap(),
        }
    }

    /// Each client opens, submits and closes until `episodes` are done. Returns the seconds that it took.
    pub fn score(&self, answer: &Json, episodes: u64, clients: &[Surface]) -> f64 {
        let (start, left) = (Instant::now(), AtomicU64::new(episodes));
        let work = |surface| {
            let client = Client::new(self.address, surface);
            while left
                .fetch_update(SeqCst, SeqCst, |n| n.checked_sub(1))
                .is_ok()
            {
                let summary = format!("attempt {}", self.sent.fetch_add(1, SeqCst));
                let finding = answer["finding"].clone().with("summary", summary);
                let call = Call::new(answer.clone().with("finding", finding), Key::None);
                let session = client.open(&self.task_id).unwrap();
                client.submit(&session, &call).unwrap();
                client.close(&session).unwrap();
            }
        };
        thread::scope(|scope| {
            for &surface in clients {
                scope.spawn(move || work(surface));
            }
        });
        start.elapsed().as_secs_f64()
    }
}
