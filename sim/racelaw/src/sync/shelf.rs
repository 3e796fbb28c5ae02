//! The values of a cell: one for the real world, and one for each schedule that sets it.
//!
//! Invariant: a value stays in its place until the shelf is borrowed mutably or dropped, so
//! a reference that escapes its schedule stays valid. Those of a static are never dropped.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The number of the place that holds the value outside a simulation.
pub(super) const REAL: u64 = 1;

pub(super) struct Shelf<T> {
    root: Place<T>,
    last: AtomicU64,
}

/// A binary tree, in which the bits of a place's number give the way to it.
struct Place<T> {
    value: OnceLock<T>,
    below: OnceLock<Box<[Place<T>; 2]>>,
}

impl<T> Place<T> {
    const fn new() -> Self {
        Self {
            value: OnceLock::new(),
            below: OnceLock::new(),
        }
    }
}

fn way_to(number: u64) -> impl Iterator<Item = usize> {
    (0..number.ilog2()).map(move |bit| (number >> bit & 1) as usize)
}

impl<T> Shelf<T> {
    pub const fn new() -> Self {
        Self {
            root: Place::new(),
            last: AtomicU64::new(REAL),
        }
    }

    pub fn place(&self, number: u64) -> &OnceLock<T> {
        let pair = || Box::new([Place::new(), Place::new()]);
        let place = way_to(number).fold(&self.root, |at, side| &at.below.get_or_init(pair)[side]);
        &place.value
    }

    /// Puts `value` in a new place, and gives that place's number, which is not 0.
    pub fn put(&self, value: T) -> u64 {
        let number = self.last.fetch_add(1, Relaxed) + 1;
        self.place(number).get_or_init(|| value);
        number
    }

    pub fn get(&self, number: u64) -> Option<&T> {
        (number != 0).then(|| self.place(number).get())?
    }

    pub fn place_mut(&mut self, number: u64) -> Option<&mut OnceLock<T>> {
        let root = (number != 0).then_some(&mut self.root)?;
        let place = way_to(number).try_fold(root, |at, side| Some(&mut at.below.get_mut()?[side]));
        Some(&mut place?.value)
    }
}
