//! `Condvar`. In a simulation `notify_one` may wake any waiter, and a spurious wake-up is a fault.

use std::fmt;
use std::panic::Location;
use std::sync::LockResult;
use std::time::Duration;

use racelaw_engine::ops::{self, Identity, Noun, OpKind};

use super::MutexGuard;
use super::claim::{Hold, map_poison};
use crate::thread::SPURIOUS_WAKE_UP;
use crate::time::Instant;

/// As [`std::sync::Condvar`].
pub struct Condvar {
    identity: Identity,
    real: std::sync::Condvar,
}

/// As [`std::sync::WaitTimeoutResult`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitTimeoutResult(bool);

impl WaitTimeoutResult {
    /// Whether the wait ended because its time ran out.
    pub fn timed_out(&self) -> bool {
        self.0
    }
}

impl Condvar {
    /// Makes a condition variable.
    #[track_caller]
    pub const fn new() -> Self {
        Self::named("")
    }

    /// Makes a condition variable that traces call `name`.
    #[track_caller]
    pub const fn named(name: &'static str) -> Self {
        Self {
            identity: Identity::new(name),
            real: std::sync::Condvar::new(),
        }
    }

    /// Releases the lock, waits for a notification and takes the lock again.
    #[track_caller]
    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> LockResult<MutexGuard<'a, T>> {
        map_poison(self.wait_for(guard, None), |(guard, _)| guard)
    }

    /// Waits for as long as `condition` is true.
    #[track_caller]
    pub fn wait_while<'a, T, F>(
        &self,
        mut guard: MutexGuard<'a, T>,
        mut condition: F,
    ) -> LockResult<MutexGuard<'a, T>>
    where
        F: FnMut(&mut T) -> bool,
    {
        while condition(&mut guard) {
            guard = self.wait(guard)?;
        }
        Ok(guard)
    }

    /// As [`wait`](Self::wait), for at most `limit`.
    #[track_caller]
    pub fn wait_timeout<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        limit: Duration,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        self.wait_for(guard, Some(limit))
    }

    /// As [`wait_while`](Self::wait_while), for at most `limit` in all.
    #[track_caller]
    pub fn wait_timeout_while<'a, T, F>(
        &self,
        mut guard: MutexGuard<'a, T>,
        limit: Duration,
        mut condition: F,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)>
    where
        F: FnMut(&mut T) -> bool,
    {
        let start = Instant::now();
        while condition(&mut guard) {
            match limit.saturating_sub(start.elapsed()) {
                Duration::ZERO => return Ok((guard, WaitTimeoutResult(true))),
                left => guard = self.wait_timeout(guard, left)?.0,
            }
        }
        Ok((guard, WaitTimeoutResult(false)))
    }

    /// Wakes one waiter, if there is any.
    #[inline]
    #[track_caller]
    pub fn notify_one(&self) {
        self.notify(OpKind::NotifyOne, std::sync::Condvar::notify_one);
    }

    /// Wakes every waiter.
    #[inline]
    #[track_caller]
    pub fn notify_all(&self) {
        self.notify(OpKind::NotifyAll, std::sync::Condvar::notify_all);
    }

    #[inline(always)]
    #[track_caller]
    fn notify(&self, kind: OpKind, outside: fn(&std::sync::Condvar)) {
        if !ops::notify(&self.identity, Noun::Condvar, kind, Location::caller()) {
            outside(&self.real);
        }
    }

    #[track_caller]
    fn wait_for<'a, T>(
        &self,
        mut guard: MutexGuard<'a, T>,
        limit: Option<Duration>,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        let (lock, site) = (guard.lock, Location::caller());
        let Some(claim) = &mut guard.hold.claim else {
            let real = guard
                .hold
                .real
                .take()
                .expect("a guard outside a simulation holds the real lock");
            let woken = match limit {
                Some(limit) => map_poison(self.real.wait_timeout(real, limit), |(real, end)| {
                    (real, end.timed_out())
                }),
                None => map_poison(self.real.wait(real), |real| (real, false)),
            };
            return map_poison(woken, |(real, timed_out)| {
                let (claim, real) = (None, Some(real));
                (
                    MutexGuard::new(lock, Hold { claim, real }, ()),
                    WaitTimeoutResult(timed_out),
                )
            });
        };
        claim.site = site;
        let waits = !ops::fault(SPURIOUS_WAKE_UP);
        if waits {
            ops::enlist(&self.identity, Noun::Condvar, usize::MAX, site);
        }
        drop(guard);
        // A notification made at the very instant of the deadline may still come first.
        let timed_out = waits
            && ops::wait(&self.identity, Noun::Condvar, OpKind::Resume, limit, site).is_none()
            && ops::delist(&self.identity, Noun::Condvar, site);
        map_poison(lock.lock(), |guard| (guard, WaitTimeoutResult(timed_out)))
    }
}

impl Default for Condvar {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Condvar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.fmt(f)
    }
}
