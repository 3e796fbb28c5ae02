//! What `Mutex` and `RwLock` share: holding a lock, in the simulation and for real.
//!
//! Invariant: whoever has a [`Hold`] on a lock with data has its real lock too. In
//! a simulation that lock is never contended, unless the body shares it with another
//! thread; so the data is safe whatever the simulation does.

use std::panic::Location;
use std::sync::{LockResult, PoisonError, TryLockError, TryLockResult};
use std::thread;

use racelaw_engine::ops::{self, Acquired, Identity, OpKind, Site};

/// A lock held in the simulation.
pub(super) struct Claim<'a> {
    identity: &'a Identity,
    release: OpKind,
    pub site: Site,
    pub wrote: bool,
    may_poison: bool,
}

impl Drop for Claim<'_> {
    #[inline]
    fn drop(&mut self) {
        ops::release(
            self.identity,
            self.release,
            self.wrote,
            self.may_poison && thread::panicking(),
            self.site,
        );
    }
}

/// The claim is dropped first, so no other task is let in before the real lock is free.
pub(super) struct Hold<'a, G> {
    pub claim: Option<Claim<'a>>,
    pub real: Option<G>,
}

pub(super) fn map_poison<A, B>(result: LockResult<A>, wrap: impl FnOnce(A) -> B) -> LockResult<B> {
    match result {
        Ok(value) => Ok(wrap(value)),
        Err(poisoned) => Err(PoisonError::new(wrap(poisoned.into_inner()))),
    }
}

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
#[inline]
pub(super) fn waited<A>(result: TryLockResult<A>) -> LockResult<A> {
    result.map_err(|error| match error {
        TryLockError::Poisoned(poisoned) => poisoned,
        TryLockError::WouldBlock => unreachable!("an attempt that waits is never refused"),
    })
}

/// Takes a lock with a step of `kind`, or outside a simulation with `outside`.
#[inline]
#[track_caller]
pub(super) fn acquire<'a, G>(
    identity: &'a Identity,
    kind: OpKind,
    has_data: bool,
    try_real: impl FnOnce() -> TryLockResult<G>,
    outside: impl FnOnce() -> TryLockResult<G>,
) -> TryLockResult<Hold<'a, G>> {
    let site = Location::caller();
    let acquired = match ops::acquire(identity, kind, has_data, site) {
        None => {
            ops::refuse_stray();
            return map_attempt(outside(), |real| Hold {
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
    let exclusive = matches!(kind, OpKind::Lock | OpKind::TryLock);
    let release = if exclusive {
        OpKind::Unlock
    } else {
        OpKind::ReadUnlock
    };
    let claim = Claim {
        identity,
        release,
        site,
        wrote: false,
        may_poison: exclusive && !thread::panicking(),
    };
    let hold = Hold {
        claim: Some(claim),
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

/// Defines a lock over std's lock of the same name, with all that does not depend on how it is held.
macro_rules! lock_type {
    ($(#[$doc:meta])* $Lock:ident, $peek:ident) => {
        $(#[$doc])*
        pub struct $Lock<T: ?Sized> {
            identity: racelaw_engine::ops::Identity,
            real: std::sync::$Lock<()>,
            data: std::cell::UnsafeCell<T>,
        }

        impl<T> $Lock<T> {
            /// Makes an unlocked lock.
            #[track_caller]
            pub const fn new(value: T) -> Self {
                Self::named("", value)
            }

            /// Makes an unlocked lock that traces call `name`.
            #[track_caller]
            pub const fn named(name: &'static str, value: T) -> Self {
                Self {
                    identity: racelaw_engine::ops::Identity::new(name),
                    real: std::sync::$Lock::new(()),
                    data: std::cell::UnsafeCell::new(value),
                }
            }

            /// Gives up the lock for its data.
            pub fn into_inner(self) -> std::sync::LockResult<T> {
                super::claim::owned(&self.identity, self.real.is_poisoned(), self.data.into_inner())
            }
        }

        impl<T: ?Sized> $Lock<T> {
            /// The data, which needs no locking while the lock is borrowed mutably.
            pub fn get_mut(&mut self) -> std::sync::LockResult<&mut T> {
                super::claim::owned(&self.identity, self.real.is_poisoned(), self.data.get_mut())
            }

            /// Whether a holder panicked.
            #[track_caller]
            pub fn is_poisoned(&self) -> bool {
                racelaw_engine::ops::poison_step(&self.identity, false, std::panic::Location::caller())
                    .unwrap_or_else(|| self.real.is_poisoned())
            }

            /// Forgets that a holder panicked.
            #[track_caller]
            pub fn clear_poison(&self) {
                racelaw_engine::ops::poison_step(&self.identity, true, std::panic::Location::caller());
                self.real.clear_poison();
            }

            fn has_data(&self) -> bool {
                size_of_val(&self.data) > 0
            }
        }

        impl<T: Default> Default for $Lock<T> {
            #[track_caller]
            fn default() -> Self {
                Self::new(T::default())
            }
        }

        impl<T> From<T> for $Lock<T> {
            #[track_caller]
            fn from(value: T) -> Self {
                Self::new(value)
            }
        }

        impl<T: ?Sized> std::panic::UnwindSafe for $Lock<T> {}
        impl<T: ?Sized> std::panic::RefUnwindSafe for $Lock<T> {}

        impl<T: ?Sized + std::fmt::Debug> std::fmt::Debug for $Lock<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let mut lock = f.debug_struct(stringify!($Lock));
                // Only the real lock is tried, so that printing is never a step.
                match self.real.$peek() {
                    Err(std::sync::TryLockError::WouldBlock) => lock.field("data", &format_args!("<locked>")),
                    // SAFETY: `_held` is the real lock, which every writer of the data holds.
                    _held => lock.field("data", &unsafe { &*self.data.get() }),
                };
                lock.field("poisoned", &self.real.is_poisoned()).finish_non_exhaustive()
            }
        }
    };
}

/// Defines the guard of a lock made by [`lock_type`].
macro_rules! guard_type {
    ($(#[$doc:meta])* $Guard:ident of $Lock:ident $(, $DerefMut:ident)?) => {
        $(#[$doc])*
        #[must_use = "the lock is released as soon as its guard is dropped"]
        #[clippy::has_significant_drop]
        pub struct $Guard<'a, T: ?Sized + 'a> {
            pub(super) lock: &'a $Lock<T>,
            #[allow(dead_code, reason = "a read guard only keeps it")]
            pub(super) hold: super::claim::Hold<'a, std::sync::$Guard<'a, ()>>,
            /// A guard is shared between threads only if its data can be.
            data: std::marker::PhantomData<&'a T>,
        }

        impl<'a, T: ?Sized> $Guard<'a, T> {
            pub(super) fn new(lock: &'a $Lock<T>, hold: super::claim::Hold<'a, std::sync::$Guard<'a, ()>>) -> Self {
                Self { lock, hold, data: std::marker::PhantomData }
            }
        }

        impl<T: ?Sized> std::ops::Deref for $Guard<'_, T> {
            type Target = T;

            #[inline]
            fn deref(&self) -> &T {
                // SAFETY: the guard holds the real lock, unless the data has no size.
                unsafe { &*self.lock.data.get() }
            }
        }

        $(impl<T: ?Sized> std::ops::$DerefMut for $Guard<'_, T> {
            #[inline]
            fn deref_mut(&mut self) -> &mut T {
                if let Some(claim) = &mut self.hold.claim {
                    claim.wrote = true;
                }
                // SAFETY: the guard holds the real lock exclusively, unless the data has no size.
                unsafe { &mut *self.lock.data.get() }
            }
        })?

        impl<T: ?Sized + std::fmt::Debug> std::fmt::Debug for $Guard<'_, T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                (**self).fmt(f)
            }
        }

        impl<T: ?Sized + std::fmt::Display> std::fmt::Display for $Guard<'_, T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                (**self).fmt(f)
            }
        }
    };
}

pub(super) use {guard_type, lock_type};
