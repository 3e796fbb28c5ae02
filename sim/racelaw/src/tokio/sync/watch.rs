//! A channel that keeps its latest value.
//!
//! Invariant: in a simulation the real lock around the value is taken only under the gate, so
//! a task that is preempted while it borrows the value holds others up in the simulation alone.

use std::ops::Deref;
use std::panic::Location;
use std::sync::{Arc, PoisonError};

use racelaw_engine::ops::OpKind;
use tokio::sync::watch as real;
pub use tokio::sync::watch::error;

use self::error::{RecvError, SendError};
use super::point::{Handle, forward};
use crate::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

#[derive(Clone, Debug)]
struct Gate(Arc<RwLock<()>>);

impl Gate {
    #[track_caller]
    fn read(&self) -> Option<RwLockReadGuard<'_, ()>> {
        let gate = crate::is_simulated().then_some(&self.0)?;
        Some(gate.read().unwrap_or_else(PoisonError::into_inner))
    }

    #[track_caller]
    fn write(&self) -> Option<RwLockWriteGuard<'_, ()>> {
        let gate = crate::is_simulated().then_some(&self.0)?;
        let mut guard = gate.write().unwrap_or_else(PoisonError::into_inner);
        // The gate's data stands for the value, so a loop that waits sees that it was written.
        *guard = ();
        Some(guard)
    }
}

/// As tokio's `Ref`.
#[derive(Debug)]
pub struct Ref<'a, T> {
    real: real::Ref<'a, T>,
    _gate: Option<RwLockReadGuard<'a, ()>>,
    has_changed: bool,
}

impl<'a, T> Ref<'a, T> {
    fn new(gate: Option<RwLockReadGuard<'a, ()>>, real: real::Ref<'a, T>) -> Self {
        Self {
            has_changed: real.has_changed(),
            real,
            _gate: gate,
        }
    }

    /// Whether the receiver had not seen this value.
    pub fn has_changed(&self) -> bool {
        self.has_changed
    }
}

impl<T> Deref for Ref<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.real
    }
}

macro_rules! ends {
    ($($End:ident),*) => {$(
        #[doc = concat!("As tokio's `", stringify!($End), "`.")]
        #[derive(Debug)]
        pub struct $End<T> {
            point: Handle,
            real: real::$End<T>,
            gate: Gate,
        }

        impl<T> $End<T> {
            /// The latest value. Senders wait for as long as it is borrowed.
            #[track_caller]
            pub fn borrow(&self) -> Ref<'_, T> {
                Ref::new(self.gate.read(), self.real.borrow())
            }

            /// Whether the two are one channel's.
            pub fn same_channel(&self, other: &Self) -> bool {
                self.real.same_channel(&other.real)
            }
        }

        impl<T> Clone for $End<T> {
            #[track_caller]
            fn clone(&self) -> Self {
                Self { point: self.point.clone(), real: self.real.clone(), gate: self.gate.clone() }
            }
        }
    )*};
}

ends!(Sender, Receiver);

/// Makes a channel that starts with `value`.
#[track_caller]
pub fn channel<T>(value: T) -> (Sender<T>, Receiver<T>) {
    let sender = Sender::new(value);
    let receiver = sender.receiver(sender.real.subscribe());
    (sender, receiver)
}

impl<T> Sender<T> {
    /// Makes a channel with no receiver yet.
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self {
            point: Handle::channel(),
            real: real::Sender::new(value),
            gate: Gate(Arc::new(RwLock::new(()))),
        }
    }

    #[track_caller]
    fn receiver(&self, real: real::Receiver<T>) -> Receiver<T> {
        let (point, gate) = (self.point.sibling(OpKind::Disown), self.gate.clone());
        Receiver { point, real, gate }
    }

    /// A receiver that has seen the latest value.
    #[track_caller]
    pub fn subscribe(&self) -> Receiver<T> {
        self.receiver(self.point.call("subscribe", || self.real.subscribe()))
    }

    /// Sets the value, or gives it back if there is no receiver.
    #[track_caller]
    pub fn send(&self, value: T) -> Result<(), SendError<T>> {
        if self.is_closed() {
            return Err(SendError(value));
        }
        self.send_replace(value);
        Ok(())
    }

    /// Sets the value and gives the old one.
    #[track_caller]
    pub fn send_replace(&self, mut value: T) -> T {
        self.send_modify(|old| std::mem::swap(old, &mut value));
        value
    }

    /// Changes the value in place.
    #[track_caller]
    pub fn send_modify<F: FnOnce(&mut T)>(&self, modify: F) {
        self.send_if_modified(|value| {
            modify(value);
            true
        });
    }

    /// Changes the value in place, and tells the receivers if `modify` says that it did.
    #[track_caller]
    pub fn send_if_modified<F: FnOnce(&mut T) -> bool>(&self, modify: F) -> bool {
        let (_gate, site) = (self.gate.write(), Location::caller());
        self.real.send_if_modified(|value| {
            // `modify` may take steps, so the step that publishes the value comes after it.
            let modified = modify(value);
            if modified {
                self.point.change(OpKind::Use, site);
                racelaw_engine::ops::describe_result(|| "send".into());
            }
            modified
        })
    }

    forward! {
        wait fn closed(&self) -> impl Future<Output = ()>;
        look fn is_closed(&self) -> bool;
        look fn receiver_count(&self) -> usize;
        look fn sender_count(&self) -> usize;
    }
}

impl<T: Default> Default for Sender<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> Receiver<T> {
    /// The latest value, which this receiver has then seen.
    #[track_caller]
    pub fn borrow_and_update(&mut self) -> Ref<'_, T> {
        Ref::new(self.gate.read(), self.real.borrow_and_update())
    }

    /// Waits for a value that `wanted` accepts.
    pub async fn wait_for(
        &mut self,
        mut wanted: impl FnMut(&T) -> bool,
    ) -> Result<Ref<'_, T>, RecvError> {
        let Self { point, real, gate } = self;
        if !crate::is_simulated() {
            let real = real.wait_for(wanted).await?;
            return Ok(Ref::new(None, real));
        }
        loop {
            {
                let _gate = Gate::read(gate);
                let value = real.borrow_and_update();
                let (has_changed, is_wanted) = (value.has_changed(), wanted(&value));
                drop(value);
                if is_wanted {
                    let real = real::Receiver::borrow(real);
                    return Ok(Ref {
                        real,
                        _gate,
                        has_changed,
                    });
                }
            }
            point
                .wait_at("wait_for", point.site, real.changed())
                .await?;
        }
    }

    /// Makes the latest value count as not seen.
    pub fn mark_changed(&mut self) {
        self.real.mark_changed();
    }

    forward! {
        wait fn changed(mut &self) -> impl Future<Output = Result<(), RecvError>>;
        look fn has_changed(&self) -> Result<bool, RecvError>;
        look fn mark_unchanged(mut &self) -> ();
    }
}
