//! Atomics. A simulation runs them as sequentially consistent, and a body whose tasks
//! share one through a weaker ordering is at best sampled.
//!
//! Invariant: in a simulation the value lives in the engine, and the real atomic keeps
//! the one that every schedule starts from.

use std::fmt;
use std::panic::Location;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
pub use std::sync::atomic::{Ordering, compiler_fence, fence};

use racelaw_engine::ops::{self, Identity, OpKind};

/// A value that fits in the engine's cell.
trait Bits: Copy + fmt::Debug + PartialEq {
    fn to_bits(self) -> u64;
    fn from_bits(bits: u64) -> Self;

    fn show(self) -> String {
        format!("{self:?}")
    }
}

impl Bits for bool {
    fn to_bits(self) -> u64 {
        self.into()
    }

    fn from_bits(bits: u64) -> Self {
        bits != 0
    }
}

impl<T> Bits for *mut T {
    fn to_bits(self) -> u64 {
        self.expose_provenance() as u64
    }

    fn from_bits(bits: u64) -> Self {
        std::ptr::with_exposed_provenance_mut(bits as usize)
    }

    /// An address would differ from one replay to the next.
    fn show(self) -> String {
        if self.is_null() { "null" } else { "a pointer" }.into()
    }
}

/// Takes a step that gives an atomic's value and stores what `change` makes of it.
#[inline]
#[track_caller]
fn step<V: Bits>(
    identity: &Identity,
    initial: V,
    kind: OpKind,
    weak: bool,
    change: impl FnOnce(V) -> Option<V>,
) -> Option<V> {
    let site = Location::caller();
    let seen = ops::atomic_step(identity, initial.to_bits(), kind, weak, site)?;
    let old = V::from_bits(seen.value);
    let new = change(old);
    if let Some(new) = new {
        ops::atomic_write(new.to_bits());
    }
    if seen.describe {
        describe(kind, old, new);
    }
    Some(old)
}

#[cold]
fn describe<V: Bits>(kind: OpKind, old: V, new: Option<V>) {
    ops::describe_result(|| match (kind, new) {
        (OpKind::Store, Some(new)) => new.show(),
        (_, Some(new)) => format!("{} -> {}", old.show(), new.show()),
        (OpKind::Load, None) => old.show(),
        (_, None) => format!("{}, left as it is", old.show()),
    });
}

macro_rules! updates {
    ($V:ty: $($(#[$doc:meta])* $method:ident => $change:expr;)*) => {$(
        $(#[$doc])*
        #[inline]
        #[track_caller]
        pub fn $method(&self, value: $V, order: Ordering) -> $V {
            let change: fn($V, $V) -> $V = $change;
            step(&self.identity, self.real.load(Relaxed), OpKind::Update, order != SeqCst, |old| Some(change(old, value)))
                .unwrap_or_else(|| self.real.$method(value, order))
        }
    )*};
}

macro_rules! atomic {
    ($Atomic:ident $(<$T:ident>)?, $V:ty) => {
        #[doc = concat!("As [`std::sync::atomic::", stringify!($Atomic), "`].")]
        pub struct $Atomic$(<$T>)? {
            identity: Identity,
            real: std::sync::atomic::$Atomic$(<$T>)?,
        }

        impl$(<$T>)? $Atomic$(<$T>)? {
            /// Makes an atomic.
            #[track_caller]
            pub const fn new(value: $V) -> Self {
                Self::named("", value)
            }

            /// Makes an atomic that traces call `name`.
            #[track_caller]
            pub const fn named(name: &'static str, value: $V) -> Self {
                Self { identity: Identity::new(name), real: std::sync::atomic::$Atomic::new(value) }
            }

            fn peek(&self) -> $V {
                ops::atomic_value(&self.identity).map_or_else(|| self.real.load(Relaxed), Bits::from_bits)
            }

            /// The value, which no other task can reach while this is borrowed mutably.
            pub fn get_mut(&mut self) -> &mut $V {
                *self.real.get_mut() = self.peek();
                self.identity.renew();
                self.real.get_mut()
            }

            /// Gives up the atomic for its value.
            pub fn into_inner(self) -> $V {
                self.peek()
            }

            /// Reads the value.
            #[inline]
            #[track_caller]
            pub fn load(&self, order: Ordering) -> $V {
                let real = self.real.load(order);
                step(&self.identity, real, OpKind::Load, order != SeqCst, |_| None).unwrap_or(real)
            }

            /// Writes the value.
            #[inline]
            #[track_caller]
            pub fn store(&self, value: $V, order: Ordering) {
                if step(&self.identity, self.real.load(Relaxed), OpKind::Store, order != SeqCst, |_| Some(value)).is_none() {
                    self.real.store(value, order);
                }
            }

            /// Writes `new` if the value is `current`. Gives the old value either way.
            #[inline]
            #[track_caller]
            pub fn compare_exchange(&self, current: $V, new: $V, success: Ordering, failure: Ordering) -> Result<$V, $V> {
                let weak = success != SeqCst || failure != SeqCst;
                match step(&self.identity, self.real.load(Relaxed), OpKind::Update, weak, |old| (old == current).then_some(new)) {
                    Some(old) if old == current => Ok(old),
                    Some(old) => Err(old),
                    None => self.real.compare_exchange(current, new, success, failure),
                }
            }

            /// As [`compare_exchange`](Self::compare_exchange). It never fails spuriously.
            #[track_caller]
            pub fn compare_exchange_weak(&self, current: $V, new: $V, success: Ordering, failure: Ordering) -> Result<$V, $V> {
                self.compare_exchange(current, new, success, failure)
            }

            /// Writes what `change` makes of the value, trying again if another task wrote meanwhile.
            #[track_caller]
            pub fn fetch_update<F>(&self, success: Ordering, failure: Ordering, mut change: F) -> Result<$V, $V>
            where
                F: FnMut($V) -> Option<$V>,
            {
                let mut old = self.load(failure);
                while let Some(new) = change(old) {
                    match self.compare_exchange(old, new, success, failure) {
                        Ok(old) => return Ok(old),
                        Err(now) => old = now,
                    }
                }
                Err(old)
            }

            /// The newer name of [`fetch_update`](Self::fetch_update).
            #[track_caller]
            pub fn try_update(&self, success: Ordering, failure: Ordering, change: impl FnMut($V) -> Option<$V>) -> Result<$V, $V> {
                self.fetch_update(success, failure, change)
            }

            /// As [`fetch_update`](Self::fetch_update), for a change that always applies.
            #[track_caller]
            pub fn update(&self, success: Ordering, failure: Ordering, mut change: impl FnMut($V) -> $V) -> $V {
                let (Ok(old) | Err(old)) = self.fetch_update(success, failure, |old| Some(change(old)));
                old
            }

            /// The older form of [`compare_exchange`](Self::compare_exchange).
            #[deprecated = "use `compare_exchange`"]
            #[track_caller]
            pub fn compare_and_swap(&self, current: $V, new: $V, order: Ordering) -> $V {
                let failure = match order {
                    Ordering::Release => Relaxed,
                    Ordering::AcqRel => Ordering::Acquire,
                    same => same,
                };
                let (Ok(old) | Err(old)) = self.compare_exchange(current, new, order, failure);
                old
            }

            updates! { $V:
                /// Writes the value and gives the old one.
                swap => |_, value| value;
            }
        }

        impl$(<$T>)? Default for $Atomic$(<$T>)? {
            #[track_caller]
            fn default() -> Self {
                Self::new(Bits::from_bits(0))
            }
        }

        impl$(<$T>)? From<$V> for $Atomic$(<$T>)? {
            #[track_caller]
            fn from(value: $V) -> Self {
                Self::new(value)
            }
        }

        impl$(<$T>)? fmt::Debug for $Atomic$(<$T>)? {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.peek().fmt(f)
            }
        }
    };
}

macro_rules! bitwise {
    ($V:ty) => {
        updates! { $V:
            /// Bitwise and. Gives the old value.
            fetch_and => |old, value| old & value;
            /// Bitwise nand. Gives the old value.
            fetch_nand => |old, value| !(old & value);
            /// Bitwise or. Gives the old value.
            fetch_or => |old, value| old | value;
            /// Bitwise xor. Gives the old value.
            fetch_xor => |old, value| old ^ value;
        }
    };
}

macro_rules! integers {
    ($($Atomic:ident $V:ty),*) => {$(
        atomic!($Atomic, $V);

        impl Bits for $V {
            fn to_bits(self) -> u64 {
                self as u64
            }

            fn from_bits(bits: u64) -> Self {
                bits as Self
            }
        }

        impl $Atomic {
            bitwise!($V);

            updates! { $V:
                /// Adds, wrapping on overflow. Gives the old value.
                fetch_add => <$V>::wrapping_add;
                /// Subtracts, wrapping on overflow. Gives the old value.
                fetch_sub => <$V>::wrapping_sub;
                /// Keeps the greater value. Gives the old one.
                fetch_max => Ord::max;
                /// Keeps the lesser value. Gives the old one.
                fetch_min => Ord::min;
            }
        }
    )*};
}

atomic!(AtomicBool, bool);
atomic!(AtomicPtr<T>, *mut T);
integers!(AtomicU8 u8, AtomicU16 u16, AtomicU32 u32, AtomicU64 u64, AtomicUsize usize);
integers!(AtomicI8 i8, AtomicI16 i16, AtomicI32 i32, AtomicI64 i64, AtomicIsize isize);

impl AtomicBool {
    bitwise!(bool);

    /// Negates the value. Gives the old one.
    #[track_caller]
    pub fn fetch_not(&self, order: Ordering) -> bool {
        self.fetch_xor(true, order)
    }
}
