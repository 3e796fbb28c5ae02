//! Channels. One made inside a simulation is simulated, and one made outside is std's.

mod simulated;

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;
use std::sync::mpsc as real;
pub use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};
use std::time::Duration;

use racelaw_engine::ops::{self, Site};
use simulated::{Rx, Tx};

#[derive(Clone)]
enum End<Real, Simulated> {
    Real(Real),
    Simulated(Simulated),
}

/// As [`std::sync::mpsc::Sender`].
pub struct Sender<T>(End<real::Sender<T>, Tx<T>>);

/// As [`std::sync::mpsc::SyncSender`].
pub struct SyncSender<T>(End<real::SyncSender<T>, Tx<T>>);

/// As [`std::sync::mpsc::Receiver`].
pub struct Receiver<T>(End<real::Receiver<T>, Rx<T>>, PhantomData<Cell<()>>);

/// Makes a channel with room for any number of messages.
#[track_caller]
pub fn channel<T>() -> (Sender<T>, Receiver<T>) {
    let (sender, receiver) = ends(None, real::channel);
    (Sender(sender), receiver)
}

/// Makes a channel with room for `bound` messages. With none, each send waits for its receive.
#[track_caller]
pub fn sync_channel<T>(bound: usize) -> (SyncSender<T>, Receiver<T>) {
    let (sender, receiver) = ends(Some(bound), || real::sync_channel(bound));
    (SyncSender(sender), receiver)
}

#[track_caller]
fn ends<T, S>(
    bound: Option<usize>,
    real: impl FnOnce() -> (S, real::Receiver<T>),
) -> (End<S, Tx<T>>, Receiver<T>) {
    if ops::is_simulated() {
        let (sender, receiver) = simulated::channel(bound);
        (
            End::Simulated(sender),
            Receiver(End::Simulated(receiver), PhantomData),
        )
    } else {
        let (sender, receiver) = real();
        (
            End::Real(sender),
            Receiver(End::Real(receiver), PhantomData),
        )
    }
}

macro_rules! senders {
    ($($Sender:ident),*) => {$(
        impl<T> $Sender<T> {
            /// Sends a message, waiting for room if the channel has a bound. Fails if the receiver is gone.
            #[track_caller]
            pub fn send(&self, message: T) -> Result<(), SendError<T>> {
                match &self.0 {
                    End::Real(sender) => sender.send(message),
                    End::Simulated(sender) => sender.send(message, Location::caller()),
                }
            }
        }

        impl<T> Clone for $Sender<T> {
            fn clone(&self) -> Self {
                Self(self.0.clone())
            }
        }
    )*};
}

senders!(Sender, SyncSender);

impl<T> SyncSender<T> {
    /// Sends a message if there is room for it now.
    #[track_caller]
    pub fn try_send(&self, message: T) -> Result<(), TrySendError<T>> {
        match &self.0 {
            End::Real(sender) => sender.try_send(message),
            End::Simulated(sender) => sender.try_send(message, Location::caller()),
        }
    }
}

impl<T> Receiver<T> {
    /// Waits for a message. Fails once the channel is empty and every sender is gone.
    #[track_caller]
    pub fn recv(&self) -> Result<T, RecvError> {
        self.recv_at(Location::caller())
    }

    /// As [`recv`](Self::recv), for at most `limit`.
    #[track_caller]
    pub fn recv_timeout(&self, limit: Duration) -> Result<T, RecvTimeoutError> {
        match &self.0 {
            End::Real(receiver) => receiver.recv_timeout(limit),
            End::Simulated(receiver) => receiver.recv(Some(limit), Location::caller()),
        }
    }

    /// Takes a message if one is there.
    #[track_caller]
    pub fn try_recv(&self) -> Result<T, TryRecvError> {
        self.try_recv_at(Location::caller())
    }

    /// Waits for each message in turn.
    #[track_caller]
    pub fn iter(&self) -> Iter<'_, T> {
        Iter(self, Location::caller())
    }

    /// Takes the messages that are there.
    #[track_caller]
    pub fn try_iter(&self) -> TryIter<'_, T> {
        TryIter(self, Location::caller())
    }

    fn recv_at(&self, site: Site) -> Result<T, RecvError> {
        match &self.0 {
            End::Real(receiver) => receiver.recv(),
            End::Simulated(receiver) => receiver.recv(None, site).map_err(|_| RecvError),
        }
    }

    fn try_recv_at(&self, site: Site) -> Result<T, TryRecvError> {
        match &self.0 {
            End::Real(receiver) => receiver.try_recv(),
            End::Simulated(receiver) => receiver.try_recv(site),
        }
    }
}

/// As [`std::sync::mpsc::Iter`].
#[derive(Debug)]
pub struct Iter<'a, T>(&'a Receiver<T>, Site);

/// As [`std::sync::mpsc::TryIter`].
#[derive(Debug)]
pub struct TryIter<'a, T>(&'a Receiver<T>, Site);

/// As [`std::sync::mpsc::IntoIter`].
#[derive(Debug)]
pub struct IntoIter<T>(Receiver<T>, Site);

macro_rules! iterators {
    ($($Iter:ty => $receive:ident),*) => {$(
        impl<T> Iterator for $Iter {
            type Item = T;

            fn next(&mut self) -> Option<T> {
                self.0.$receive(self.1).ok()
            }
        }
    )*};
}

iterators!(Iter<'_, T> => recv_at, TryIter<'_, T> => try_recv_at, IntoIter<T> => recv_at);

impl<'a, T> IntoIterator for &'a Receiver<T> {
    type Item = T;
    type IntoIter = Iter<'a, T>;

    #[track_caller]
    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<T> IntoIterator for Receiver<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;

    #[track_caller]
    fn into_iter(self) -> IntoIter<T> {
        IntoIter(self, Location::caller())
    }
}

impl<T> std::panic::RefUnwindSafe for Receiver<T> {}

macro_rules! opaque {
    ($($End:ident),*) => {$(
        impl<T> fmt::Debug for $End<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($End)).finish_non_exhaustive()
            }
        }
    )*};
}

opaque!(Sender, SyncSender, Receiver);
