//! `Weak`.

use std::fmt;
use std::panic::Location;
use std::sync::Weak as Real;

use racelaw_engine::ops::{OpKind, Site};

use super::{Arc, counts};

/// As [`std::sync::Weak`], for [`Arc`].
pub struct Weak<T: ?Sized>(pub(super) Real<T>);

impl<T> Weak<T> {
    /// A reference to nothing.
    pub const fn new() -> Self {
        Self(Real::new())
    }
}

impl<T: ?Sized> Weak<T> {
    /// The allocation's address, unless this is a reference to nothing.
    fn address(&self) -> Option<usize> {
        let nothing = Real::<()>::new().as_ptr().addr();
        Some(self.0.as_ptr().addr()).filter(|&address| address != nothing)
    }

    #[track_caller]
    fn step(&self, kind: OpKind, site: Option<Site>) {
        if let Some(address) = self.address() {
            counts::step(address, kind, site);
        }
    }

    /// A strong reference, unless the last one has been dropped.
    #[track_caller]
    pub fn upgrade(&self) -> Option<Arc<T>> {
        self.step(OpKind::Update, Some(Location::caller()));
        let strong = self.0.upgrade().map(Arc);
        let result = if strong.is_some() { "upgraded" } else { "gone" };
        if self.address().is_some() {
            racelaw_engine::ops::describe_result(|| result.into());
        }
        strong
    }

    #[track_caller]
    fn counts(&self) -> (usize, usize) {
        match self.address() {
            Some(address) => counts::read(address, || (self.0.strong_count(), self.0.weak_count())),
            None => (0, 0),
        }
    }

    /// How many strong references there are.
    #[track_caller]
    pub fn strong_count(&self) -> usize {
        self.counts().0
    }

    /// How many weak references there are, or 0 if no strong one is left.
    #[track_caller]
    pub fn weak_count(&self) -> usize {
        self.counts().1
    }

    /// The value's address.
    pub fn as_ptr(&self) -> *const T {
        self.0.as_ptr()
    }

    /// Whether the two point to one allocation, or both to nothing.
    pub fn ptr_eq(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }
}

impl<T: ?Sized> Clone for Weak<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        self.step(OpKind::Share, Some(Location::caller()));
        Self(self.0.clone())
    }
}

impl<T: ?Sized> Drop for Weak<T> {
    fn drop(&mut self) {
        self.step(OpKind::Unshare, None);
    }
}

impl<T> Default for Weak<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: ?Sized> fmt::Debug for Weak<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
