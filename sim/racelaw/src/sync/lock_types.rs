//! The types of `Mutex`, `RwLock` and their guards, which differ only in how they are held.

/// Defines a lock over std's lock of the same name, with all that does not depend on how it is held.
macro_rules! lock_type {
    ($(#[$doc:meta])* $Lock:ident, $peek:ident $(, $queue:ident)?) => {
        $(#[$doc])*
        pub struct $Lock<T: ?Sized> {
            identity: racelaw_engine::ops::Identity,
            $($queue: racelaw_engine::ops::Identity,)?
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
                    $($queue: racelaw_engine::ops::Identity::new(name),)?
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

            /// Takes the lock with a step of `kind`. `attempt` tries the real lock, and `wait` waits for it.
            #[inline(always)]
            #[track_caller]
            fn hold<'a, G>(
                &'a self,
                kind: racelaw_engine::ops::OpKind,
                attempt: impl FnOnce(&'a std::sync::$Lock<()>) -> std::sync::TryLockResult<G>,
                wait: impl FnOnce(&'a std::sync::$Lock<()>) -> std::sync::LockResult<G>,
            ) -> std::sync::TryLockResult<super::claim::Hold<'a, G>> {
                let has_data = size_of_val(&self.data) > 0;
                super::claim::acquire(&self.identity, kind, has_data, || attempt(&self.real), || wait(&self.real))
            }
        }

        crate::impls::made_from_data!($Lock);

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
    ($(#[$doc:meta])* $Guard:ident of $Lock:ident, keeping $Place:ty $(, $DerefMut:ident)?) => {
        $(#[$doc])*
        #[must_use = "the lock is released as soon as its guard is dropped"]
        #[clippy::has_significant_drop]
        pub struct $Guard<'a, T: ?Sized + 'a> {
            pub(super) lock: &'a $Lock<T>,
            /// Given up first, so that nobody is turned away from a lock that has been released.
            _place: $Place,
            #[allow(dead_code, reason = "a read guard only keeps it")]
            pub(super) hold: super::claim::Hold<'a, std::sync::$Guard<'a, ()>>,
            /// A guard is shared between threads only if its data can be.
            data: std::marker::PhantomData<&'a T>,
        }

        impl<'a, T: ?Sized> $Guard<'a, T> {
            #[inline(always)]
            pub(super) fn new(lock: &'a $Lock<T>, hold: super::claim::Hold<'a, std::sync::$Guard<'a, ()>>, _place: $Place) -> Self {
                Self { lock, _place, hold, data: std::marker::PhantomData }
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
                    claim.note_write();
                }
                // SAFETY: the guard holds the real lock exclusively, unless the data has no size.
                unsafe { &mut *self.lock.data.get() }
            }
        })?

        crate::impls::shown_as_target!([] $Guard<'_, T>);
    };
}

pub(super) use {guard_type, lock_type};
