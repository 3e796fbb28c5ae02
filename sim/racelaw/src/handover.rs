//! How a simulated task's result reaches its handle.
//!
//! Invariant: a result that nobody joins is dropped by the later of the task and the handle.
//! If it has a destructor, which that is follows from two steps that conflict.

#![allow(unsafe_code)]

use std::mem::needs_drop;
use std::panic::Location;
use std::sync::Arc;

use racelaw_engine::ops::{self, Identity, Noun, OpKind, Site};

use crate::bound::Bound;

struct Slot<T> {
    identity: Identity,
    origin: Site,
    value: Bound<Option<T>>,
}

/// The task's end. It has no slot for a result of `()`, which saves an allocation.
pub(crate) struct Giver<T>(Option<Arc<Slot<T>>>);

/// The handle's end.
pub(crate) struct Taker<T>(Option<Arc<Slot<T>>>);

/// `()` if that is what `T` is.
#[inline(always)]
fn unit<T>() -> Option<T> {
    // SAFETY: `T` is `()`, which has no bytes.
    (typeid::of::<T>() == typeid::of::<()>()).then(|| unsafe { std::mem::transmute_copy(&()) })
}

#[inline(always)]
#[track_caller]
pub(crate) fn ends<T>() -> (Giver<T>, Taker<T>) {
    let (identity, origin) = (Identity::new("result"), Location::caller());
    let slot = unit::<T>().is_none().then(|| {
        let value = Bound::new(None);
        Arc::new(Slot {
            identity,
            origin,
            value,
        })
    });
    (Giver(slot.clone()), Taker(slot))
}

impl<T> Slot<T> {
    fn step(&self, kind: OpKind) {
        if needs_drop::<T>() {
            ops::step(&self.identity, Noun::Object, kind, true, self.origin);
        }
    }
}

impl<T> Giver<T> {
    pub fn give(self, value: T) {
        if let Some(slot) = self.0 {
            slot.step(OpKind::Complete);
            *slot.value.get() = Some(value);
        }
    }
}

impl<T> Taker<T> {
    /// The result of a task that has ended. One that was cut short has none, unless
    /// it is `()`: so a pool's destructor can join its workers.
    pub fn take(mut self) -> Option<T> {
        match self.0.take() {
            Some(slot) => slot.value.try_get()?.take(),
            None => unit(),
        }
    }
}

impl<T> Drop for Taker<T> {
    fn drop(&mut self) {
        if let Some(slot) = &self.0 {
            slot.step(OpKind::Release);
        }
    }
}
