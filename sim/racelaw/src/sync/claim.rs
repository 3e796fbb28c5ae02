//! What `Mutex` and `RwLock` share: holding a lock, in the simulation and for real.
//!
//! Invariant: whoever has a [`Hold`] on a lock with data has its real lock too. In
//! a simulation that lock is never contended, unless the body shares it with another
//! thread; so the data is safe whatever the simulation does.

use std::panic::Location;
use std::sync::{LockResult, PoisonError, TryLockError, TryLockResult};
use std::thread;

use racelaw_engine::ops::{self, Acquired, Identity, Noun, OpKind, Site};

/// A lock held in the simulation.
pub(super) struct Claim<'a> {
    identity: &'a Identity,
    pub site: Site,
    /// One word, since a guard is copied just after it is made, and narrow writes would stall that.
    flags: usize,
}

const EXCLUSIVE: usize = 1;
const MAY_POISON: usize = 2;
const WROTE: usize = 4;

impl<'a> Claim<'a> {
    #[inline(always)]
    fn new(identity: &'a Identity, taken_by: OpKind, site: Site) -> Self {
        let flags = match taken_by {
            OpKind::Lock | OpKind::TryLock if thread::panicking() => EXCLUSIVE,
            OpKind::Lock | OpKind::TryLock => EXCLUSIVE | MAY_POISON,
            _ => 0,
        };
        Self {
            identity,
            site,
            flags,
        }
    }

    /// Records that the data has been borrowed mutably.
    #[inline(always)]
    pub fn note_write(&mut self) {
        self.flags |= WROTE;
    }
}

impl Drop for Claim<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        let has = |flag| self.flags & flag != 0;
        let kind = if has(EXCLUSIVE) {
            OpKind::Unlock
        } else {
            OpKind::ReadUnlock
        };
        let poisons = has(MAY_POISON) && thread::panicking();
        ops::release(self.identity, kind, has(WROTE), poisons, self.site);
    }
}

/// The claim is dropped first, so no other task is let in before the real lock is free.
pub(super) struct Hold<'a, G> {
    pub claim: Option<Claim<'a>>,
    pub real: Option<G>,
}

#[inline(always)]
pub(super) fn map_poison<A, B>(result: LockResult<A>, wrap: impl FnOnce(A) -> B) -> LockResult<B> {
    match result {
        Ok(value) => Ok(wrap(value)),
        Err(poisoned) => Err(PoisonError::new(wrap(poisoned.into_inner()))),
    }
}

#[inline(always)]
pub(super) fn map_attempt<A, B>(
    result: TryLockResult<A>,
    wrap: impl FnOnce(A) -> B,
) -> TryLockResult<B> {
    match result {
        Ok(value) => Ok(wrap(value)),
        Err(TryLockError::Poisoned(poisoned)) => Ok(map_poison(Err(poisoned), wrap)?),
        Err(TryLockError::WouldBlock) => Err(TryLockError::WouldBlock),
    }
}

/// The result of an attempt that was allowed to wait.
#[inline(always)]
pub(super) fn waited<A>(result: TryLockResult<A>) -> LockResult<A> {
    result.map_err(|error| match error {
        TryLockError::Poisoned(poisoned) => poisoned,
        TryLockError::WouldBlock => unreachable!("an attempt that waits is never refused"),
    })
}

/// Takes a place in a lock's queue with a step of `kind`. Outside a simulation there is no queue.
#[inline(always)]
#[track_caller]
pub(super) fn line_up(queue: &Identity, kind: OpKind) -> Result<Option<Claim<'_>>, Busy> {
    let site = Location::caller();
    match ops::acquire(queue, Noun::Queue, kind, false, site) {
        Some(Acquired::Busy) => Err(Busy),
        acquired => Ok(acquired.map(|_| Claim::new(queue, kind, site))),
    }
}

/// A place in a queue was only tried, and a writer has it.
pub(super) struct Busy;

/// Takes a lock with a step of `kind`, or outside a simulation as that kind of step would.
#[inline(always)]
#[track_caller]
pub(super) fn acquire<'a, G>(
    identity: &'a Identity,
    kind: OpKind,
    has_data: bool,
    try_real: impl FnOnce() -> TryLockResult<G>,
    wait_for_real: impl FnOnce() -> LockResult<G>,
) -> TryLockResult<Hold<'a, G>> {
    let site = Location::caller();
    let acquired = match ops::acquire(identity, Noun::Lock, kind, has_data, site) {
        None => {
            let real = match kind {
                OpKind::Lock | OpKind::ReadLock => wait_for_real().map_err(Into::into),
                _ => try_real(),
            };
            return map_attempt(real, |real| Hold {
                claim: None,
                real: Some(real),
            });
        }
        Some(Acquired::Busy) => return Err(TryLockError::WouldBlock),
        Some(acquired) => acquired,
    };
    // Several jobs may be using a static lock around nothing, so that is not taken for real.
    let real = has_data.then(|| match try_real() {
        Ok(real) => real,
        Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
        Err(TryLockError::WouldBlock) => ops::held_outside(identity, site),
    });
    let hold = Hold {
        claim: Some(Claim::new(identity, kind, site)),
        real,
    };
    if acquired == Acquired::Poisoned {
        Err(PoisonError::new(hold).into())
    } else {
        Ok(hold)
    }
}

/// Gives the data of a lock that the caller owns outright.
pub(super) fn owned<A>(identity: &Identity, really_poisoned: bool, data: A) -> LockResult<A> {
    let poisoned = if ops::is_simulated() {
        ops::was_poisoned(identity)
    } else {
        really_poisoned
    };
    if poisoned {
        Err(PoisonError::new(data))
    } else {
        Ok(data)
    }
}
