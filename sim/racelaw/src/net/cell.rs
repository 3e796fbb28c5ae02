//! Data that is read or changed in a single step.
//!
//! Invariant: a section takes no step of its own. So it neither wakes a task nor drops a value of
//! the user's: it returns those to its caller.

use std::panic::Location;

use racelaw_engine::ops::{self, Identity, Noun, OpKind};

use crate::bound::Bound;

pub(super) struct Cell<T> {
    identity: Identity,
    data: Bound<T>,
}

impl<T> Cell<T> {
    #[track_caller]
    pub fn new(name: &'static str, data: T) -> Self {
        Self {
            identity: Identity::new(name),
            data: Bound::new(data),
        }
    }

    #[track_caller]
    pub fn read<A>(&self, section: impl FnOnce(&T) -> A) -> A {
        self.step(OpKind::Load, |data| section(data))
    }

    #[track_caller]
    pub fn update<A>(&self, section: impl FnOnce(&mut T) -> A) -> A {
        self.step(OpKind::Update, section)
    }

    /// As `update`, for a destructor: it also runs while a failed schedule unwinds.
    #[track_caller]
    pub fn release<A>(&self, section: impl FnOnce(&mut T) -> A) -> A {
        self.step(OpKind::Release, section)
    }

    #[track_caller]
    fn step<A>(&self, kind: OpKind, section: impl FnOnce(&mut T) -> A) -> A {
        let changes = kind != OpKind::Load;
        ops::step(
            &self.identity,
            Noun::Object,
            kind,
            changes,
            Location::caller(),
        );
        section(&mut self.data.get())
    }
}
