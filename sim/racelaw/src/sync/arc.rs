//! `Arc`.
//!
//! Invariant: the real count changes only just after a step on it. Clones commute with
//! clones and drops. Drops commute with drops unless the value has a destructor, since
//! their order then decides which task runs it.

#![allow(unsafe_code)]

use std::any::Any;
use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::mem::{ManuallyDrop, needs_drop};
use std::ops::Deref;
use std::pin::Pin;
use std::sync::Arc as Real;
use std::{cmp, fmt};

use racelaw_engine::ops::OpKind;

use super::{Weak, counts};

/// As [`std::sync::Arc`], with counts that a proof sees: use it where code depends on
/// `strong_count`, `try_unwrap`, `into_inner`, `get_mut`, `upgrade` or on who drops last.
///
/// Stable Rust lets only std's own `Arc` be a `self` type or coerce to `Arc<dyn Trait>`.
/// Keep std's there, which works with every other primitive, or write
/// `Arc::from(Box::new(value) as Box<dyn Trait>)`, which compiles with both.
#[repr(transparent)]
pub struct Arc<T: ?Sized>(pub(super) Real<T>);

impl<T> Arc<T> {
    /// Shares `value`.
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self::begin(Real::new(value))
    }

    /// Shares a value that `make` builds around a weak reference to itself.
    #[track_caller]
    pub fn new_cyclic<F: FnOnce(&Weak<T>) -> T>(make: F) -> Self {
        Self(Real::new_cyclic(|real: &std::sync::Weak<T>| {
            counts::begin(real.as_ptr().addr());
            make(&Weak(real.clone()))
        }))
    }

    /// Shares `value`, pinned.
    #[track_caller]
    pub fn pin(value: T) -> Pin<Self> {
        // SAFETY: the value is on the heap, and no method moves it out of a pinned `Arc`.
        unsafe { Pin::new_unchecked(Self::new(value)) }
    }

    /// The value, if this is its only strong reference.
    #[track_caller]
    pub fn try_unwrap(this: Self) -> Result<T, Self> {
        counts::step_here(this.address(), OpKind::Update);
        Real::try_unwrap(Self::into_std(this)).map_err(Self)
    }

    /// Drops this reference, and gives the value if it was the last.
    #[track_caller]
    pub fn into_inner(this: Self) -> Option<T> {
        counts::step_here(this.address(), OpKind::Update);
        Real::into_inner(Self::into_std(this))
    }
}

impl<T: Clone> Arc<T> {
    /// The value, cloned if it is shared.
    #[track_caller]
    pub fn unwrap_or_clone(this: Self) -> T {
        Self::try_unwrap(this).unwrap_or_else(|shared| T::clone(&shared))
    }

    /// The value, mutably, cloned first if it is shared.
    #[track_caller]
    pub fn make_mut(this: &mut Self) -> &mut T {
        counts::step_here(this.address(), OpKind::Update);
        if Real::strong_count(&this.0) > 1 {
            // Cloning may take steps, so the old reference is dropped in a step of its own.
            *this = Self::new(T::clone(this));
        }
        let before = this.address();
        let value = Real::make_mut(&mut this.0);
        if std::ptr::from_mut(value).addr() != before {
            counts::begin(std::ptr::from_mut(value).addr());
        }
        value
    }
}

impl<T: ?Sized> Arc<T> {
    #[track_caller]
    fn begin(real: Real<T>) -> Self {
        let this = Self(real);
        counts::begin(this.address());
        this
    }

    fn address(&self) -> usize {
        Real::as_ptr(&self.0).addr()
    }

    /// Takes over one of std's references. A proof does not see the others.
    #[track_caller]
    pub fn from_std(mut real: Real<T>) -> Self {
        match Real::get_mut(&mut real) {
            Some(_) => Self::begin(real),
            None => Self(real),
        }
    }

    /// Makes this one of std's references, which a proof does not see.
    pub fn into_std(this: Self) -> Real<T> {
        // SAFETY: `this` is never dropped, so the reference moves out of it.
        unsafe { std::ptr::read(&ManuallyDrop::new(this).0) }
    }

    /// The value's address.
    pub fn as_ptr(this: &Self) -> *const T {
        Real::as_ptr(&this.0)
    }

    /// Gives up the reference for a pointer, without changing the count.
    pub fn into_raw(this: Self) -> *const T {
        Real::into_raw(Self::into_std(this))
    }

    /// Takes back a reference from [`into_raw`](Self::into_raw).
    ///
    /// # Safety
    /// As for [`std::sync::Arc::from_raw`].
    pub unsafe fn from_raw(pointer: *const T) -> Self {
        // SAFETY: the caller upholds std's conditions.
        Self(unsafe { Real::from_raw(pointer) })
    }

    /// Adds a strong reference behind a pointer.
    ///
    /// # Safety
    /// As for [`std::sync::Arc::increment_strong_count`].
    #[track_caller]
    pub unsafe fn increment_strong_count(pointer: *const T) {
        counts::step_here(pointer.addr(), OpKind::Share);
        // SAFETY: the caller upholds std's conditions.
        unsafe { Real::increment_strong_count(pointer) }
    }

    /// Drops a strong reference behind a pointer.
    ///
    /// # Safety
    /// As for [`std::sync::Arc::decrement_strong_count`].
    pub unsafe fn decrement_strong_count(pointer: *const T) {
        // SAFETY: the caller upholds std's conditions.
        drop(unsafe { Self::from_raw(pointer) });
    }

    /// A weak reference.
    #[track_caller]
    pub fn downgrade(this: &Self) -> Weak<T> {
        counts::step_here(this.address(), OpKind::Share);
        Weak(Real::downgrade(&this.0))
    }

    #[track_caller]
    fn counts(&self) -> (usize, usize) {
        let counts = || (Real::strong_count(&self.0), Real::weak_count(&self.0));
        counts::read(self.address(), counts)
    }

    /// How many strong references there are.
    #[track_caller]
    pub fn strong_count(this: &Self) -> usize {
        this.counts().0
    }

    /// How many weak references there are.
    #[track_caller]
    pub fn weak_count(this: &Self) -> usize {
        this.counts().1
    }

    /// The value, mutably, if this is the only reference of either kind.
    #[track_caller]
    pub fn get_mut(this: &mut Self) -> Option<&mut T> {
        this.counts();
        Real::get_mut(&mut this.0)
    }

    /// Whether the two share one allocation.
    pub fn ptr_eq(this: &Self, other: &Self) -> bool {
        Real::ptr_eq(&this.0, &other.0)
    }
}

impl Arc<dyn Any + Send + Sync> {
    /// The same reference as a `T`, if it is one.
    pub fn downcast<T: Any + Send + Sync>(self) -> Result<Arc<T>, Self> {
        Self::into_std(self).downcast().map(Arc).map_err(Self)
    }
}

impl<T: ?Sized> Clone for Arc<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        counts::step_here(self.address(), OpKind::Share);
        Self(self.0.clone())
    }
}

impl<T: ?Sized> Drop for Arc<T> {
    fn drop(&mut self) {
        let kind = if needs_drop::<T>() {
            OpKind::Disown
        } else {
            OpKind::Unshare
        };
        counts::step(self.address(), kind, None);
    }
}

impl<T: ?Sized> Deref for Arc<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: ?Sized> AsRef<T> for Arc<T> {
    fn as_ref(&self) -> &T {
        self
    }
}

impl<T: ?Sized> Borrow<T> for Arc<T> {
    fn borrow(&self) -> &T {
        self
    }
}

impl<T: ?Sized> Default for Arc<T>
where
    Box<T>: Default,
{
    #[track_caller]
    fn default() -> Self {
        Box::default().into()
    }
}

macro_rules! conversions {
    ($([$($generics:tt)*] $From:ty => $T:ty;)*) => {$(
        impl<$($generics)*> From<$From> for Arc<$T> {
            #[track_caller]
            fn from(value: $From) -> Self {
                Self::begin(Real::<$T>::from(value))
            }
        }
    )*};
}

conversions! {
    [T] T => T;
    [T: ?Sized] Box<T> => T;
    [T] Vec<T> => [T];
    [T: Clone] &[T] => [T];
    [T, const N: usize] [T; N] => [T];
    [] &str => str;
    [] String => str;
    [] &std::path::Path => std::path::Path;
    [] std::path::PathBuf => std::path::Path;
}

impl<T> FromIterator<T> for Arc<[T]> {
    #[track_caller]
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::begin(items.into_iter().collect())
    }
}

impl<T: ?Sized + PartialEq> PartialEq for Arc<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T: ?Sized + Eq> Eq for Arc<T> {}

impl<T: ?Sized + PartialOrd> PartialOrd for Arc<T> {
    fn partial_cmp(&self, other: &Self) -> Option<cmp::Ordering> {
        self.0.partial_cmp(&other.0)
    }
}

impl<T: ?Sized + Ord> Ord for Arc<T> {
    fn cmp(&self, other: &Self) -> cmp::Ordering {
        self.0.cmp(&other.0)
    }
}

impl<T: ?Sized + Hash> Hash for Arc<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.hash(hasher);
    }
}

crate::impls::shown_as_target!([] Arc<T>);

impl<T: ?Sized> fmt::Pointer for Arc<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: ?Sized + std::error::Error> std::error::Error for Arc<T> {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source()
    }
}
