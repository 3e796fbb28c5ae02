//! Episodes that are scored and stored.
//!
//! Invariant: rates are by the wall clock, since waiting for the disk is part of the cost.

use std::fs;
use std::path::Path;
use std::thread;
use std::time::Instant;

use bench::measure::cpu_seconds;
use bench::package::lay_out;
use bench::table::{at_least, at_most, figure, heading, row, span, whole};
use episode_kernel::pack::pack;
use episode_kernel::{Json, Package};
use episode_ors::Surface;
use racelaw_seams::{Disk, Real};

use crate::served::{SURFACES, Served, scratch};

const CLIENTS: usize = 8;
const TARGET_RATE: f64 = 600.0;
const RATE_EPISODES: u64 = 1_200;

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

pub fn rate(package: &Package, answer: &Json) {
    heading(
        "Episodes of `retry`, stored durably",
        &["", "a second", "CPU each"],
    );
    let show = |name: &str, rate, cpu: f64| {
        row(&[name, &figure(rate), &span(cpu / RATE_EPISODES as f64)]);
    };
    let [(first, output), (second, _)] = SURFACES.map(|(name, surface)| {
        let output = scratch();
        let served = Served::new(package, output.path());
        Real.sync_filesystem(output.path()).unwrap();
        let (seconds, cpu) =
            cpu_seconds(|| served.score(answer, RATE_EPISODES, &[surface; CLIENTS]));
        assert_eq!(
            Real.list(output.path()).unwrap().len() as u64,
            RATE_EPISODES
        );
        let rate = RATE_EPISODES as f64 / seconds;
        show(&format!("{name}, with its 8 clients"), rate, cpu);
        (rate, output)
    });
    let bundle = output.path().join(&Real.list(output.path()).unwrap()[0].0);
    let (bare, cpu) = cpu_seconds(|| bare_rate(&bundle));
    show("the bare writes, one sync for 8", bare, cpu);
    at_least(
        "The lower rate over 600 a second",
        first.min(second) / TARGET_RATE,
        1.0,
    );
}

/// Prints a row, and gives the CPU seconds of one episode in each dialect.
fn one_episode(name: &str, package: &Package, answer: &Json) -> [f64; 2] {
    const EPISODES: u64 = 5;
    let output = scratch();
    let served = Served::new(package, output.path());
    Real.sync_filesystem(output.path()).unwrap();
    let costs = SURFACES.map(|(_, surface)| {
        let (seconds, cpu) = cpu_seconds(|| served.score(answer, EPISODES, &[surface]));
        [seconds, cpu].map(|total| total / EPISODES as f64)
    });
    let [[a, b], [c, d]] = costs.map(|cost| cost.map(span));
    row(&[name, &a, &b, &c, &d]);
    costs.map(|[_, cpu]| cpu)
}

pub fn sizes(package: &Package, answer: &Json) {
    heading(
        "One episode, by its size",
        &["", "`/ors/v1`", "CPU", "The standard", "CPU"],
    );
    let subjects = [300, 3_000].map(|files| {
        let folder = scratch();
        lay_out(folder.path(), files, 1, "");
        let packed = pack(folder.path(), &[]).unwrap();
        one_episode(
            &format!("a subject of {} files", whole(files)),
            &packed.package,
            answer,
        )
    });
    let patches = [10_000, 100_000].map(|lines| {
        let added: String = (0..lines)
            .map(|n| format!("+    total += weigh(\"item {n}\")\n"))
            .collect();
        let patch = format!("--- /dev/null\n+++ b/new.py\n@@ -0,0 +1,{lines} @@\n{added}");
        let answer = answer.clone().with("patch", patch);
        one_episode(
            &format!("a patch of {} lines", whole(lines)),
            package,
            &answer,
        )
    });
    let growths =
        [subjects, patches].map(|[small, large]| (large[0] / small[0]).max(large[1] / small[1]));
    at_most(
        "CPU at ten times the size, at worst",
        growths[0].max(growths[1]),
        12.0,
    );
}

pub fn memory(package: &Package, answer: &Json) {
    const BATCH: u64 = 500;
    heading(
        "The server's memory, with both dialects in use",
        &["Episodes", "Resident MiB"],
    );
    // The bundles would fill gigabytes, so they go to memory's own filesystem where there is one.
    let output = tempfile::tempdir_in("/dev/shm").unwrap_or_else(|_| scratch());
    let served = Served::new(package, output.path());
    let clients = [Surface::V1, Surface::Standard].repeat(CLIENTS / 2);
    let mut done = 0;
    let [first, last] = [5_000, 50_000].map(|episodes| {
        while done < episodes {
            served.score(answer, BATCH, &clients);
            done += BATCH;
            for (name, _) in Real.list(output.path()).unwrap() {
                fs::remove_dir_all(output.path().join(name)).unwrap();
            }
        }
        let size = memory_stats::memory_stats().unwrap().physical_mem as f64 / f64::from(1 << 20);
        row(&[&whole(episodes), &figure(size)]);
        size
    });
    at_most("The last over the first", last / first, 1.1);
}
