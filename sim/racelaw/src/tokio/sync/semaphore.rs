//! `Semaphore`, on which the locks are built too, as tokio's are.
//!
//! Invariant: a real permit is forgotten in the step that takes it, and the [`Permit`]
//! that stands for it adds it back in a step of its own.

use std::panic::Location;
use std::sync::Arc;
use std::{fmt, mem};

use racelaw_engine::ops::{Noun, OpKind, Site};

use super::point::{Point, forward};
use super::{AcquireError, TryAcquireError};
use crate::tokio::executor::blocking;

/// As [`tokio::sync::Semaphore`].
#[derive(Debug)]
pub struct Semaphore {
    point: Point,
    real: tokio::sync::Semaphore,
}

/// A reference to a semaphore, or to a lock that has one.
pub trait Owner: Clone {
    /// What is kept of it by a guard whose type no longer names the lock's data.
    type Erased: Owner;

    fn semaphore(&self) -> &Semaphore;

    fn erased(self) -> Self::Erased;
}

impl Owner for &Semaphore {
    type Erased = Self;

    fn semaphore(&self) -> &Semaphore {
        self
    }

    fn erased(self) -> Self {
        self
    }
}

impl Owner for Arc<Semaphore> {
    type Erased = Self;

    fn semaphore(&self) -> &Semaphore {
        self
    }

    fn erased(self) -> Self {
        self
    }
}

/// Permits of a semaphore, given back when this is dropped.
#[must_use = "permits are given back as soon as they are dropped"]
#[clippy::has_significant_drop]
pub struct Permit<O: Owner> {
    pub(super) owner: O,
    count: usize,
    site: Site,
}

/// As [`tokio::sync::SemaphorePermit`].
pub type SemaphorePermit<'a> = Permit<&'a Semaphore>;
/// As [`tokio::sync::OwnedSemaphorePermit`].
pub type OwnedSemaphorePermit = Permit<Arc<Semaphore>>;

impl<O: Owner> Permit<O> {
    pub(super) async fn acquire(
        owner: O,
        count: u32,
        name: &'static str,
        site: Site,
    ) -> Result<Self, AcquireError> {
        let Semaphore { point, real } = owner.semaphore();
        point
            .wait_at(name, site, real.acquire_many(count))
            .await?
            .forget();
        let count = count as usize;
        Ok(Self { owner, count, site })
    }

    #[track_caller]
    pub(super) fn try_acquire(owner: O, count: u32, name: &str) -> Result<Self, TryAcquireError> {
        let Semaphore { point, real } = owner.semaphore();
        point
            .attempt(name, || real.try_acquire_many(count))?
            .forget();
        let (count, site) = (count as usize, Location::caller());
        Ok(Self { owner, count, site })
    }

    pub(super) fn erased(mut self) -> Permit<O::Erased> {
        Permit {
            owner: self.owner.clone().erased(),
            count: mem::take(&mut self.count),
            site: self.site,
        }
    }

    /// Keeps the permits from being given back.
    pub fn forget(mut self) {
        self.count = 0;
    }

    /// Takes over the permits of `other`.
    ///
    /// # Panics
    /// If they are another semaphore's.
    #[track_caller]
    pub fn merge(&mut self, mut other: Self) {
        assert!(
            std::ptr::eq(self.owner.semaphore(), other.owner.semaphore()),
            "merging permits from different semaphore instances"
        );
        self.count += mem::take(&mut other.count);
    }

    /// Splits off `count` permits, if there are as many.
    pub fn split(&mut self, count: usize) -> Option<Self> {
        self.count = self.count.checked_sub(count)?;
        let (owner, site) = (self.owner.clone(), self.site);
        Some(Self { owner, count, site })
    }

    /// How many permits this is.
    pub fn num_permits(&self) -> usize {
        self.count
    }

    /// The semaphore.
    pub fn semaphore(&self) -> &O {
        &self.owner
    }
}

impl<O: Owner> Drop for Permit<O> {
    fn drop(&mut self) {
        if self.count > 0 {
            let Semaphore { point, real } = self.owner.semaphore();
            point.change(OpKind::GiveBack, self.site);
            real.add_permits(self.count);
        }
    }
}

impl<O: Owner> fmt::Debug for Permit<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Permit")
            .field("permits", &self.count)
            .finish()
    }
}

macro_rules! acquisitions {
    ($($Owner:ty: $wait:ident $block:ident $try:ident ($($count:ident)?) = $n:expr;)*) => {$(
        /// Waits for permits, behind those that asked earlier.
        #[track_caller]
        pub fn $wait(self: $Owner $(, $count: u32)?) -> impl Future<Output = Result<Permit<$Owner>, AcquireError>> {
            Permit::acquire(self, $n, "acquire", Location::caller())
        }

        /// Blocks the thread until it has permits.
        #[track_caller]
        pub fn $block(self: $Owner $(, $count: u32)?) -> Result<Permit<$Owner>, AcquireError> {
            blocking(self.$wait($($count)?))
        }

        /// Takes permits if they are free.
        #[track_caller]
        pub fn $try(self: $Owner $(, $count: u32)?) -> Result<Permit<$Owner>, TryAcquireError> {
            Permit::try_acquire(self, $n, "try_acquire")
        }
    )*};
}

impl Semaphore {
    /// The most permits that a semaphore can have.
    pub const MAX_PERMITS: usize = tokio::sync::Semaphore::MAX_PERMITS;

    /// Makes one with this many permits.
    #[track_caller]
    pub const fn new(permits: usize) -> Self {
        Self::called(Noun::Object, permits)
    }

    /// The same as [`new`](Self::new).
    #[track_caller]
    pub const fn const_new(permits: usize) -> Self {
        Self::new(permits)
    }

    #[track_caller]
    pub(super) const fn called(noun: Noun, permits: usize) -> Self {
        Self {
            point: Point::new(noun),
            real: tokio::sync::Semaphore::const_new(permits),
        }
    }

    acquisitions! {
        &Self: acquire blocking_acquire try_acquire () = 1;
        &Self: acquire_many blocking_acquire_many try_acquire_many (count) = count;
        Arc<Self>: acquire_owned blocking_acquire_owned try_acquire_owned () = 1;
        Arc<Self>: acquire_many_owned blocking_acquire_many_owned try_acquire_many_owned (count) = count;
    }

    forward! {
        look fn available_permits(&self) -> usize;
        look fn is_closed(&self) -> bool;
        call fn add_permits(&self, count: usize) -> ();
        call fn forget_permits(&self, count: usize) -> usize;
        call fn close(&self) -> ();
    }
}
