//! The submission server over loopback, with durable publication.
//!
//! Invariant: every episode is distinct, so each is written and synced. Rates are
//! by the wall clock, since waiting for the disk is part of the cost.

use std::fs;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use bench::measure::cpu_seconds;
use bench::table::{at_least, at_most, figure, heading, row, span, whole};
use episode_client::Client;
use episode_kernel::pack::pack;
use episode_kernel::{Json, Package};
use episode_ors::{Adapter, Call, Key, Offer, Settings, Surface, Transport};
use episode_server::{Address, Limits, Running, Server};
use racelaw_seams::{Disk, Real};
use tempfile::TempDir;

const CLIENTS: usize = 8;
const TARGET_RATE: f64 = 600.0;
const RATE_EPISODES: u64 = 1_200;
/// The memory run is ten rounds of this, and stops early rather than pass [`MEMORY_TIME`].
const ROUND_EPISODES: u64 = 10_000;
const MEMORY_TIME: Duration = Duration::from_secs(90);

/// A folder on the repository's own disk, as the system's temporary one may be in memory.
fn scratch() -> TempDir {
    tempfile::tempdir_in("target").unwrap()
}

struct Served {
    address: SocketAddr,
    task_id: String,
    sent: AtomicU64,
    _running: Running,
}

impl Served {
    fn new(package: &Package, output: &Path) -> Self {
        let offer = Offer::of(package, None).unwrap();
        let adapter = Adapter::<Real, Real>::admit(offer, Settings::new(output), Real).unwrap();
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

    /// Opens, submits and closes `episodes` times in all, and returns the seconds that it took.
    fn score(&self, answer: &Json, episodes: u64, clients: usize) -> f64 {
        let (start, left) = (Instant::now(), AtomicU64::new(episodes));
        let work = || {
            let client = Client::new(self.address, Surface::V1);
            while left
                .fetch_update(Ordering::SeqCst, Ordering::SeqCst, |n| n.checked_sub(1))
                .is_ok()
            {
                let summary = format!("attempt {}", self.sent.fetch_add(1, Ordering::SeqCst));
                let finding = answer["finding"].clone().with("summary", summary);
                let call = Call::new(answer.clone().with("finding", finding), Key::None);
                let session = client.open(&self.task_id).unwrap();
                client.submit(&session, &call).unwrap();
                client.close(&session).unwrap();
            }
        };
        thread::scope(|scope| (0..clients).for_each(|_| drop(scope.spawn(work))));
        start.elapsed().as_secs_f64()
    }
}

/// A tree, parents first: a folder has no bytes.
fn entries_of(root: &Path, under: &Path) -> Vec<(Box<Path>, Option<Vec<u8>>)> {
    let mut entries = vec![(under.into(), None)];
    for (name, _) in Real.list(&root.join(under)).unwrap() {
        let path = under.join(name);
        match fs::read(root.join(&path)) {
            Ok(bytes) => entries.push((path.into(), Some(bytes))),
            Err(_) => entries.extend(entries_of(root, &path)),
        }
    }
    entries
}

/// Bundles a second that are only written, synced in batches of eight, and renamed.
fn bare_rate(bundle: &Path) -> f64 {
    let (entries, output) = (entries_of(bundle, "".as_ref()), scratch());
    let (root, start) = (output.path(), Instant::now());
    let batches = RATE_EPISODES / CLIENTS as u64 / 2;
    let write = |lane: u64| {
        for batch in 0..batches {
            let names = (0..CLIENTS).map(|n| root.join(format!("{lane}-{batch}-{n}")));
            for name in names.clone() {
                for (path, bytes) in &entries {
                    match bytes {
                        Some(bytes) => fs::write(name.join(path), bytes).unwrap(),
                        None => fs::create_dir(name.join(path)).unwrap(),
                    }
                }
            }
            Real.sync_filesystem(root).unwrap();
            names.for_each(|name| fs::rename(&name, name.with_extension("done")).unwrap());
            Real.sync_dir(root).unwrap();
        }
    };
    thread::scope(|scope| (0..2).for_each(|lane| drop(scope.spawn(move || write(lane)))));
    RATE_EPISODES as f64 / start.elapsed().as_secs_f64()
}

fn rate(package: &Package, answer: &Json) {
    let output = scratch();
    let served = Served::new(package, output.path());
    let (seconds, cpu) = cpu_seconds(|| served.score(answer, RATE_EPISODES, CLIENTS));
    let bundles = Real.list(output.path()).unwrap();
    assert_eq!(bundles.len() as u64, RATE_EPISODES);
    let rate = RATE_EPISODES as f64 / seconds;
    let (bare, bare_cpu) = cpu_seconds(|| bare_rate(&output.path().join(&bundles[0].0)));
    let each = |cpu: f64| span(cpu / RATE_EPISODES as f64);
    heading(
        "Episodes of `retry`, stored durably",
        &["", "a second", "CPU each"],
    );
    row(&["the server and its 8 clients", &figure(rate), &each(cpu)]);
    row(&[
        "the bare writes, one sync for 8",
        &figure(bare),
        &each(bare_cpu),
    ]);
    at_least("The rate over 600 a second", rate / TARGET_RATE, 1.0);
}

fn scale() {
    heading(
        "One episode, by the size of the subject",
        &["files", "time", "CPU", "CPU a file"],
    );
    let answer = episode_ors::submission(Json::empty_object(), None);
    let costs = [100, 1_000, 10_000].map(|files: u64| {
        let (folder, output) = (scratch(), scratch());
        let put = |path: String, text: &str| {
            let file = folder.path().join(path);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        };
        (0..files).for_each(|n| put(format!("subject/{}/{n}.py", n / 50), &"pass\n".repeat(100)));
        put(
            "tasks/1.json".into(),
            r#"{"instructions": {"objective": "Fix it."}}"#,
        );
        let served = Served::new(&pack(folder.path(), &[]).unwrap().package, output.path());
        Real.sync_filesystem(output.path()).unwrap();
        let episodes = (2_000 / files).max(1);
        let (seconds, cpu) = cpu_seconds(|| served.score(&answer, episodes, 1));
        let [seconds, cpu] = [seconds, cpu].map(|total| total / episodes as f64);
        row(&[
            &whole(files),
            &span(seconds),
            &span(cpu),
            &span(cpu / files as f64),
        ]);
        cpu / files as f64
    });
    at_most(
        "CPU a file, at 10,000 files over 100",
        costs[2] / costs[0],
        1.0,
    );
}

fn memory(package: &Package, answer: &Json) {
    heading("The server's memory", &["episodes", "resident MiB"]);
    // The bundles would fill gigabytes, so they go to memory's own filesystem where there is one.
    let output = tempfile::tempdir_in("/dev/shm").unwrap_or_else(|_| scratch());
    let (served, start, mut sizes) = (
        Served::new(package, output.path()),
        Instant::now(),
        Vec::new(),
    );
    while sizes.len() < 10 && (sizes.len() < 2 || start.elapsed() < MEMORY_TIME) {
        for _ in 0..ROUND_EPISODES / 500 {
            served.score(answer, 500, CLIENTS);
            for (name, _) in Real.list(output.path()).unwrap() {
                fs::remove_dir_all(output.path().join(name)).unwrap();
            }
        }
        let size = memory_stats::memory_stats().unwrap().physical_mem as f64 / f64::from(1 << 20);
        sizes.push(size);
        row(&[&whole(sizes.len() as u64 * ROUND_EPISODES), &figure(size)]);
    }
    at_most(
        "The last over the first",
        sizes[sizes.len() - 1] / sizes[0],
        1.1,
    );
}

fn main() {
    let package = Package::open("fixtures/retry/package".as_ref()).unwrap();
    let expected = Json::parse(&fs::read("fixtures/retry/expected.json").unwrap()).unwrap();
    let answer = &expected["cases"].as_array().unwrap()[0]["submission"];
    rate(&package, answer);
    memory(&package, answer);
    scale();
}
