//! The simulated forms of the lock, clock, spawn and entropy seams.

use std::sync::{PoisonError, TryLockError};
use std::time::{Duration, SystemTime};

use racelaw_engine::ops;
use racelaw_seams::{Clock, Entropy, Join, Lock, Locks, Monitor, Real, Spawn, Timers};

use crate::sync::{Condvar, Mutex, MutexGuard};
use crate::{thread, time};

/// The calendar time at which every schedule starts: 2030-01-01T00:00:00Z.
const WALL_START: Duration = Duration::from_secs(1_893_456_000);

/// The simulator's seams. Outside a simulation all but [`Timers`] behave as [`Real`]'s.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sim;

/// [`Sim`]'s lock and monitor.
#[derive(Debug)]
pub struct SimLock<T> {
    lock: Mutex<T>,
    changed: Condvar,
}

impl Locks for Sim {
    type Lock<T: Send> = SimLock<T>;
    type Monitor<T: Send> = SimLock<T>;

    fn lock<T: Send>(name: &'static str, value: T) -> SimLock<T> {
        SimLock {
            lock: Mutex::named(name, value),
            changed: Condvar::named(name),
        }
    }

    fn monitor<T: Send>(name: &'static str, value: T) -> SimLock<T> {
        Self::lock(name, value)
    }
}

impl<T: Send> Lock<T> for SimLock<T> {
    type Guard<'a>
        = MutexGuard<'a, T>
    where
        T: 'a;

    fn lock(&self) -> MutexGuard<'_, T> {
        self.lock.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        match self.lock.try_lock() {
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            attempt => attempt.ok(),
        }
    }
}

impl<T: Send> Monitor<T> for SimLock<T> {
    fn wait<'a>(&'a self, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        self.changed
            .wait(guard)
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_timeout<'a>(&'a self, guard: MutexGuard<'a, T>, limit: Duration) -> MutexGuard<'a, T> {
        self.changed
            .wait_timeout(guard, limit)
            .unwrap_or_else(PoisonError::into_inner)
            .0
    }

    fn notify_all(&self) {
        self.changed.notify_all();
    }
}

impl Clock for Sim {
    #[inline]
    fn now() -> Duration {
        ops::now().unwrap_or_else(Real::now)
    }

    fn wall() -> SystemTime {
        ops::now().map_or_else(Real::wall, |now| SystemTime::UNIX_EPOCH + WALL_START + now)
    }

    fn sleep(span: Duration) {
        thread::sleep(span);
    }
}

impl Timers for Sim {
    fn sleep_until(deadline: Duration) -> impl Future<Output = ()> + Send + 'static {
        time::sleep(deadline.saturating_sub(Self::now()))
    }
}

impl Spawn for Sim {
    type Handle<T: Send + 'static> = thread::JoinHandle<T>;

    fn spawn_named<T: Send + 'static>(
        name: &'static str,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Self::Handle<T> {
        thread::Builder::new()
            .called(name.into())
            .spawn(work)
            .expect("the operating system refused a thread")
    }
}

impl<T: Send> Join<T> for thread::JoinHandle<T> {
    fn join(self) -> T {
        Self::join(self).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Entropy for Sim {
    fn fill(bytes: &mut [u8]) {
        for chunk in bytes.chunks_mut(8) {
            match ops::entropy() {
                Some(number) => chunk.copy_from_slice(&number.to_le_bytes()[..chunk.len()]),
                None => Real::fill(chunk),
            }
        }
    }
}
