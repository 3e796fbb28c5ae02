//! What the three other backends have in common.
//!
//! Invariant: each run of a body sees the same clock, which stands still, and
//! entropy that follows the seed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering};

use racelaw_protocol::{PartResult, RunPart, Verdict};

use super::conclude;
use crate::suite::{Part, unsimulated, worker};

/// The runs of a part that sets no budget. These backends are slower than the engine.
const DEFAULT_SCHEDULES: u64 = 1_000;

static SEED: AtomicU64 = AtomicU64::new(0);
static DRAWS: AtomicU64 = AtomicU64::new(0);

/// Another scheduler.
pub(super) trait Peer {
    /// How it chooses schedules, as the reason why a pass is only sampled.
    const METHOD: &str;

    /// Calls [`run`] on `body` in at most `schedules` schedules.
    fn explore(body: fn(), seed: u64, schedules: usize);

    /// Sees each panic before it unwinds.
    fn inspect_panic(_message: &str, _place: &str) {}
}

pub(super) fn search<P: Peer + 'static>(part: &Part, request: &RunPart, body: fn()) -> PartResult {
    unsimulated::prepare(P::inspect_panic);
    SEED.store(request.seed, Ordering::Relaxed);
    let schedules = request
        .schedules
        .or(part.settings.schedules)
        .unwrap_or(DEFAULT_SCHEDULES);
    let schedules = usize::try_from(schedules).unwrap_or(usize::MAX);
    guarded(|| P::explore(body, request.seed, schedules));
    conclude(match worker::runs() {
        0 => PartResult::because(Verdict::Inconclusive, "no schedule was run"),
        _ => unsimulated::held(PartResult::because(Verdict::Sampled, P::METHOD)),
    })
}

/// One run of the body.
pub(super) fn run(body: fn()) {
    worker::count_run();
    DRAWS.store(0, Ordering::Relaxed);
    guarded(body);
}

/// Runs a task's work. A panic that leaves it ends the part, joined or not.
pub(super) fn guarded<T>(work: impl FnOnce() -> T) -> T {
    let ended = panic::catch_unwind(AssertUnwindSafe(work));
    ended.unwrap_or_else(|payload| conclude(unsimulated::unwound(payload.as_ref())))
}

/// A number that follows from the seed and `key`.
pub(super) fn scramble(key: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    (SEED.load(Ordering::Relaxed), key).hash(&mut hasher);
    hasher.finish()
}

pub(super) fn fill(bytes: &mut [u8]) {
    for chunk in bytes.chunks_mut(8) {
        let draw = scramble(DRAWS.fetch_add(1, Ordering::Relaxed));
        chunk.copy_from_slice(&draw.to_le_bytes()[..chunk.len()]);
    }
}

/// Implements every seam but `Spawn` for `$runtime`, on the `Mutex`, `Condvar` and
/// `JoinHandle` of `$library`, which have std's signatures. `$before_lock` runs
/// before each attempt on a lock.
macro_rules! seams_over {
    ($runtime:ty, $library:ident $(, $before_lock:expr)?) => {
        use ::$library::sync::{Condvar, Mutex, MutexGuard};
        use ::$library::thread::JoinHandle;
        use std::sync::{PoisonError, TryLockError};
        use std::time::{Duration, SystemTime};

        use racelaw_seams::{Clock, Entropy, Join, Lock, Locks, Monitor};

        const NO_CLOCK: &str = "has no virtual clock, and this part waits on one";

        pub struct PeerLock<T> {
            data: Mutex<T>,
            changed: Condvar,
        }

        pub struct PeerHandle<T>(JoinHandle<T>);

        impl Locks for $runtime {
            type Lock<T: Send> = PeerLock<T>;
            type Monitor<T: Send> = PeerLock<T>;

            fn lock<T: Send>(name: &'static str, value: T) -> PeerLock<T> {
                Self::monitor(name, value)
            }

            fn monitor<T: Send>(_name: &'static str, value: T) -> PeerLock<T> {
                PeerLock { data: Mutex::new(value), changed: Condvar::new() }
            }
        }

        impl<T: Send> Lock<T> for PeerLock<T> {
            type Guard<'a>
                = MutexGuard<'a, T>
            where
                T: 'a;

            fn lock(&self) -> MutexGuard<'_, T> {
                $($before_lock;)?
                self.data.lock().unwrap_or_else(PoisonError::into_inner)
            }

            fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
                $($before_lock;)?
                match self.data.try_lock() {
                    Ok(guard) => Some(guard),
                    Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
                    Err(TryLockError::WouldBlock) => None,
                }
            }
        }

        impl<T: Send> Monitor<T> for PeerLock<T> {
            fn wait<'a>(&'a self, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
                self.changed.wait(guard).unwrap_or_else(PoisonError::into_inner)
            }

            fn wait_timeout<'a>(&'a self, _: MutexGuard<'a, T>, _: Duration) -> MutexGuard<'a, T> {
                super::skip_part(NO_CLOCK)
            }

            fn notify_all(&self) {
                self.changed.notify_all();
            }
        }

        impl<T: Send> Join<T> for PeerHandle<T> {
            fn join(self) -> T {
                self.0.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            }
        }

        impl Clock for $runtime {
            fn now() -> Duration {
                Duration::ZERO
            }

            fn wall() -> SystemTime {
                SystemTime::UNIX_EPOCH
            }

            fn sleep(_span: Duration) {
                super::skip_part(NO_CLOCK)
            }
        }

        impl Entropy for $runtime {
            fn fill(bytes: &mut [u8]) {
                super::peer::fill(bytes);
            }
        }
    };
}

pub(super) use seams_over;
