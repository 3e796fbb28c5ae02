//! Many sessions that are open at once.

use bench::footprint::peak_mib;
use bench::measure::cpu_seconds;
use bench::table::{at_most, figure, heading, row, span, whole};
use episode_client::Client;
use episode_kernel::Package;
use episode_ors::{Surface, Transport};

use crate::served::{SURFACES, Served, scratch};

const COUNTS: [u64; 2] = [2_000, 20_000];
/// In each dialect, a session takes this many requests.
const REQUESTS: [u64; 2] = [3, 4];

/// Opens all the sessions of one case, reads something for each, and closes them.
pub fn hold(package: &Package, case: usize) {
    let ((_, surface), count, output) = (SURFACES[case / 2], COUNTS[case % 2], scratch());
    let served = Served::new(package, output.path());
    let client = Client::new(served.address, surface);
    let open = |_| client.open(&served.task_id).unwrap();
    let sessions: Vec<String> = (0..count).map(open).collect();
    for session in &sessions {
        let reply = match surface {
            Surface::V1 => client.request("GET /ors/v1/describe", &[], ""),
            Surface::Standard => {
                client.request("GET /residency/prompt", &[("X-Session-ID", session)], "")
            }
        };
        assert_eq!(reply.unwrap().status, 200);
    }
    for session in &sessions {
        client.close(session).unwrap();
    }
}

/// The CPU seconds of a request that does nothing.
fn floor(package: &Package) -> f64 {
    const TRIPS: u32 = 10_000;
    let output = scratch();
    let served = Served::new(package, output.path());
    let client = Client::new(served.address, Surface::Standard);
    let trip = |_| assert_eq!(client.request("GET /health", &[], "").unwrap().status, 200);
    cpu_seconds(|| (0..TRIPS).for_each(trip)).1 / f64::from(TRIPS)
}

pub fn compare(package: &Package) {
    heading(
        "Sessions that are all opened, read and closed",
        &["Dialect", "Sessions", "CPU", "CPU a request", "Peak MiB"],
    );
    let floor = floor(package);
    row(&["`GET /health`, the floor", "", "", &span(floor), ""]);
    let (mut dearest, mut time, mut memory) = (0.0_f64, 0.0_f64, 0.0_f64);
    for (at, (name, _)) in SURFACES.into_iter().enumerate() {
        let [few, many] = [0, 1].map(|size| {
            let case = 2 * at + size;
            let runs = (0..3).map(|_| cpu_seconds(|| hold(package, case)).1);
            let (cpu, mib) = (runs.fold(f64::MAX, f64::min), peak_mib(case));
            let each = cpu / (COUNTS[size] * REQUESTS[at]) as f64;
            dearest = dearest.max(each / floor);
            row(&[
                name,
                &whole(COUNTS[size]),
                &span(cpu),
                &span(each),
                &figure(mib),
            ]);
            (cpu, mib)
        });
        (time, memory) = (time.max(many.0 / few.0), memory.max(many.1 / few.1));
    }
    at_most("The dearest request over the floor", dearest, 2.0);
    at_most("Time at ten times the sessions, at worst", time, 12.0);
    at_most("Memory at ten times the sessions, at worst", memory, 12.0);
}
