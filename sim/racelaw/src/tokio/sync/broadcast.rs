//! A channel whose every receiver gets each message.
//!
//! Invariant: no message is cloned or dropped inside the real channel, which would do so under
//! a real lock, where the message's own steps could switch tasks. It carries parcels instead.

use std::panic::Location;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use racelaw_engine::ops::{OpKind, Site};
use tokio::sync::broadcast as real;
pub use tokio::sync::broadcast::error;

use self::error::{RecvError, SendError, TryRecvError};
use super::point::{Handle, Point, forward};

/// Messages that the real channel has let go of.
type Bin<T> = Arc<Mutex<Vec<Arc<T>>>>;

struct Parcel<T>(Option<Arc<T>>, Bin<T>);

fn contents<T>(bin: &Bin<T>) -> MutexGuard<'_, Vec<Arc<T>>> {
    bin.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T> Clone for Parcel<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), self.1.clone())
    }
}

impl<T> Drop for Parcel<T> {
    fn drop(&mut self) {
        contents(&self.1).extend(self.0.take());
    }
}

impl<T: Clone> Parcel<T> {
    fn open(mut self, point: &Point, site: Site) -> T {
        let message = self.0.take().expect("a parcel is opened once");
        empty(&self.1);
        // A step must decide who lets go of the message last.
        point.after(site, || T::clone(&message))
    }
}

fn empty<T>(bin: &Bin<T>) {
    let messages = std::mem::take(&mut *contents(bin));
    // A destructor may take steps, so every message is let go of before the first one runs.
    let last: Vec<T> = messages.into_iter().filter_map(Arc::into_inner).collect();
    drop(last);
}

/// Empties the bin after the real handle, declared before it, has been dropped.
struct Sweeper<T>(Bin<T>);

impl<T> Drop for Sweeper<T> {
    fn drop(&mut self) {
        empty(&self.0);
    }
}

/// As tokio's `Sender`. To be shared, its messages must be `Sync` too.
pub struct Sender<T> {
    point: Handle,
    real: real::Sender<Parcel<T>>,
    bin: Sweeper<T>,
}

/// As tokio's `Receiver`.
pub struct Receiver<T> {
    point: Handle,
    real: real::Receiver<Parcel<T>>,
    bin: Sweeper<T>,
}

/// Makes a channel that keeps the last `capacity` messages, rounded up to a power of two.
#[track_caller]
pub fn channel<T: Clone>(capacity: usize) -> (Sender<T>, Receiver<T>) {
    let sender = Sender::new(capacity);
    let receiver = Receiver::beside(&sender.point, sender.real.subscribe(), &sender.bin);
    (sender, receiver)
}

impl<T> Sender<T> {
    /// Makes a channel with no receiver yet.
    #[track_caller]
    pub fn new(capacity: usize) -> Self {
        Self {
            point: Handle::channel(),
            real: real::Sender::new(capacity),
            bin: Sweeper(Bin::default()),
        }
    }

    /// Sends to every receiver, and says how many there are. Gives the message back if there is none.
    #[track_caller]
    pub fn send(&self, message: T) -> Result<usize, SendError<T>> {
        let parcel = |message| Parcel(Some(Arc::new(message)), self.bin.0.clone());
        let sent = self.point.call("send", || self.real.send(parcel(message)));
        empty(&self.bin.0);
        sent.map_err(|SendError(mut parcel)| {
            let message = parcel.0.take().and_then(Arc::into_inner);
            SendError(message.expect("nobody has seen a message that was not sent"))
        })
    }

    /// A receiver of the messages sent from now on.
    #[track_caller]
    pub fn subscribe(&self) -> Receiver<T> {
        let real = self.point.call("subscribe", || self.real.subscribe());
        Receiver::beside(&self.point, real, &self.bin)
    }

    /// Whether the two are one channel's.
    pub fn same_channel(&self, other: &Self) -> bool {
        self.real.same_channel(&other.real)
    }

    forward! {
        wait fn closed(&self) -> impl Future<Output = ()>;
        look fn len(&self) -> usize;
        look fn is_empty(&self) -> bool;
        look fn receiver_count(&self) -> usize;
        look fn strong_count(&self) -> usize;
    }
}

impl<T> Clone for Sender<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        Self {
            point: self.point.clone(),
            real: self.real.clone(),
            bin: Sweeper(self.bin.0.clone()),
        }
    }
}

impl<T> Receiver<T> {
    #[track_caller]
    fn beside(point: &Handle, real: real::Receiver<Parcel<T>>, bin: &Sweeper<T>) -> Self {
        Self {
            point: point.sibling(OpKind::Disown),
            real,
            bin: Sweeper(bin.0.clone()),
        }
    }

    /// Whether the two are one channel's.
    pub fn same_channel(&self, other: &Self) -> bool {
        self.real.same_channel(&other.real)
    }

    forward! {
        look fn len(&self) -> usize;
        look fn is_empty(&self) -> bool;
        look fn is_closed(&self) -> bool;
        look fn sender_strong_count(&self) -> usize;
    }
}

impl<T: Clone> Receiver<T> {
    /// Another receiver, of the messages sent from now on.
    #[track_caller]
    pub fn resubscribe(&self) -> Self {
        let real = self.point.call("resubscribe", || self.real.resubscribe());
        Self::beside(&self.point, real, &self.bin)
    }

    /// The next message, or how many this receiver has missed.
    #[track_caller]
    pub fn recv(&mut self) -> impl Future<Output = Result<T, RecvError>> {
        let (point, site) = (&*self.point, Location::caller());
        let parcel = point.wait("recv", self.real.recv());
        async move { Ok(parcel.await?.open(point, site)) }
    }

    /// The next message, if there is one.
    #[track_caller]
    pub fn try_recv(&mut self) -> Result<T, TryRecvError> {
        let parcel = self.point.call("try_recv", || self.real.try_recv());
        Ok(parcel?.open(&self.point, Location::caller()))
    }

    /// Blocks the thread until the next message comes.
    #[track_caller]
    pub fn blocking_recv(&mut self) -> Result<T, RecvError> {
        crate::tokio::executor::blocking(self.recv())
    }
}

impl<T> std::fmt::Debug for Sender<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.real.fmt(f)
    }
}

impl<T> std::fmt::Debug for Receiver<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.real.fmt(f)
    }
}
