//! Laws on the operating system's threads.
//!
//! Invariant: a run ends only when every thread that it started has. A deadlock
//! therefore shows as a law that hangs.

use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use racelaw_seams::Spawn;

use super::Threads;
use super::peer::{self, Peer};

static RUNNING: Mutex<usize> = Mutex::new(0);
static ENDED: Condvar = Condvar::new();

peer::seams_over!(Threads, std, jostle());

/// Sometimes gives way, since short threads otherwise run one after another.
fn jostle() {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    if peer::scramble(CALLS.fetch_add(1, Ordering::Relaxed)).is_multiple_of(4) {
        thread::sleep(Duration::from_micros(20));
    }
}

fn running() -> MutexGuard<'static, usize> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Spawn for Threads {
    type Handle<T: Send + 'static> = PeerHandle<T>;

    fn spawn_named<T: Send + 'static>(
        name: &'static str,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> PeerHandle<T> {
        *running() += 1;
        PeerHandle(racelaw_seams::Real::spawn_named(name, || {
            let value = peer::guarded(work);
            *running() -= 1;
            ENDED.notify_all();
            value
        }))
    }
}

impl Peer for Threads {
    const METHOD: &str = "the operating system chose the schedules";

    fn explore(body: fn(), _seed: u64, schedules: usize) {
        for _ in 0..schedules {
            peer::run(body);
            drop(ENDED.wait_while(running(), |running| *running > 0));
        }
    }
}
