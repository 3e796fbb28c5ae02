//! Channels with many senders and one receiver.

use std::future::poll_fn;
use std::mem::needs_drop;
use std::panic::Location;
use std::task::{Context, Poll};
use std::time::Duration;

use racelaw_engine::ops::OpKind;
use tokio::sync::mpsc as real;
pub use tokio::sync::mpsc::error;

use self::error::{SendError, SendTimeoutError, TryRecvError, TrySendError};
use super::point::{Handle, forward, handles};
use crate::tokio::executor::blocking;

macro_rules! Real {
    ($Name:ident<$T:ident>) => { real::$Name<$T> };
}

handles!(Sender: Clone, WeakSender: Clone, Receiver, OwnedPermit);
handles!(UnboundedSender: Clone, WeakUnboundedSender: Clone, UnboundedReceiver);

/// As tokio's `Permit`.
#[derive(Debug)]
pub struct Permit<'a, T> {
    point: Handle,
    real: real::Permit<'a, T>,
}

/// Makes a channel with room for `bound` messages.
#[track_caller]
pub fn channel<T>(bound: usize) -> (Sender<T>, Receiver<T>) {
    let (point, (sender, real)) = (Handle::channel(), real::channel(bound));
    let sender = Sender {
        point: point.sibling(OpKind::Disown),
        real: sender,
    };
    (sender, Receiver { point, real })
}

/// Makes a channel with no bound.
#[track_caller]
pub fn unbounded_channel<T>() -> (UnboundedSender<T>, UnboundedReceiver<T>) {
    let (point, (sender, real)) = (Handle::channel(), real::unbounded_channel());
    let sender = UnboundedSender {
        point: point.sibling(OpKind::Disown),
        real: sender,
    };
    (sender, UnboundedReceiver { point, real })
}

/// Defines what both kinds of channel have.
macro_rules! channel {
    ($Sender:ident, $Weak:ident, $Receiver:ident) => {
        impl<T> $Sender<T> {
            /// A sender that does not keep the channel open.
            #[track_caller]
            pub fn downgrade(&self) -> $Weak<T> {
                // The last handle of any kind drops the messages that are left.
                let on_drop = if needs_drop::<T>() { OpKind::Disown } else { OpKind::Unshare };
                $Weak {
                    point: self.point.share(on_drop),
                    real: self.real.downgrade(),
                }
            }

            /// Whether the two send to one receiver.
            pub fn same_channel(&self, other: &Self) -> bool {
                self.real.same_channel(&other.real)
            }

            forward! {
                wait fn closed(&self) -> impl Future<Output = ()>;
                look fn is_closed(&self) -> bool;
                look fn strong_count(&self) -> usize;
                look fn weak_count(&self) -> usize;
            }
        }

        impl<T> $Weak<T> {
            /// A sender, unless the last one has been dropped.
            #[track_caller]
            pub fn upgrade(&self) -> Option<$Sender<T>> {
                let real = self.point.call("upgrade", || self.real.upgrade())?;
                let point = self.point.sibling(OpKind::Disown);
                Some($Sender { point, real })
            }

            forward! {
                look fn strong_count(&self) -> usize;
                look fn weak_count(&self) -> usize;
            }
        }

        /// The real one drops its messages one by one. Each may take steps, so another step must follow it.
        impl<T> Drop for $Receiver<T> {
            fn drop(&mut self) {
                if !needs_drop::<T>() || !crate::is_simulated() {
                    return;
                }
                self.point.on_drop = None;
                self.point.change(OpKind::Disown, self.point.site);
                self.real.close();
                while let Ok(message) = self.real.try_recv() {
                    self.point.after(self.point.site, || drop(message));
                }
            }
        }

        impl<T> $Receiver<T> {
            /// The next message, or `None` once the channel is closed and empty.
            #[track_caller]
            pub fn recv(&mut self) -> impl Future<Output = Option<T>> {
                let site = Location::caller();
                poll_fn(move |context| self.point.poll("recv", site, || self.real.poll_recv(context)))
            }

            /// Polls for the next message.
            #[track_caller]
            pub fn poll_recv(&mut self, context: &mut Context<'_>) -> Poll<Option<T>> {
                std::pin::pin!(self.recv()).poll(context)
            }

            /// Polls for up to `limit` messages.
            #[track_caller]
            pub fn poll_recv_many(&mut self, context: &mut Context<'_>, buffer: &mut Vec<T>, limit: usize) -> Poll<usize> {
                let poll = || self.real.poll_recv_many(context, buffer, limit);
                self.point.poll("recv_many", Location::caller(), poll)
            }

            /// Blocks the thread until the next message comes.
            #[track_caller]
            pub fn blocking_recv(&mut self) -> Option<T> {
                blocking(self.recv())
            }

            /// Blocks the thread until it has from one to `limit` messages.
            #[track_caller]
            pub fn blocking_recv_many(&mut self, buffer: &mut Vec<T>, limit: usize) -> usize {
                blocking(self.recv_many(buffer, limit))
            }

            forward! {
                wait fn recv_many(mut &self, buffer: &mut Vec<T>, limit: usize) -> impl Future<Output = usize>;
                attempt fn try_recv(mut &self) -> Result<T, TryRecvError>;
                call fn close(mut &self) -> ();
                look fn is_closed(&self) -> bool;
                look fn is_empty(&self) -> bool;
                look fn len(&self) -> usize;
                look fn sender_strong_count(&self) -> usize;
                look fn sender_weak_count(&self) -> usize;
            }
        }
    };
}

channel!(Sender, WeakSender, Receiver);
channel!(UnboundedSender, WeakUnboundedSender, UnboundedReceiver);

impl<T> UnboundedSender<T> {
    /// Makes clones and drops of this sender no steps, for one that outlives all that could count them.
    pub(crate) fn leave_uncounted(&mut self) {
        self.point.on_drop = None;
    }

    forward! {
        call fn send(&self, message: T) -> Result<(), SendError<T>>;
    }
}

impl<T> Receiver<T> {
    forward! {
        look fn capacity(&self) -> usize;
        look fn max_capacity(&self) -> usize;
    }
}

impl<T> Sender<T> {
    /// Blocks the thread until the message is sent.
    #[track_caller]
    pub fn blocking_send(&self, message: T) -> Result<(), SendError<T>> {
        blocking(self.send(message))
    }

    /// Sends, waiting at most `limit` for room.
    pub async fn send_timeout(
        &self,
        message: T,
        limit: Duration,
    ) -> Result<(), SendTimeoutError<T>> {
        match crate::time::timeout(limit, self.reserve()).await {
            Ok(Ok(permit)) => {
                permit.send(message);
                Ok(())
            }
            Ok(Err(_)) => Err(SendTimeoutError::Closed(message)),
            Err(_) => Err(SendTimeoutError::Timeout(message)),
        }
    }

    /// Waits for room for one message, and keeps it.
    #[track_caller]
    pub fn reserve(&self) -> impl Future<Output = Result<Permit<'_, T>, SendError<()>>> {
        let room = self.point.wait("reserve", self.real.reserve());
        async {
            let real = room.await?;
            let point = self.point.sibling(OpKind::GiveBack);
            Ok(Permit { point, real })
        }
    }

    /// Keeps room for one message, if there is any.
    #[track_caller]
    pub fn try_reserve(&self) -> Result<Permit<'_, T>, TrySendError<()>> {
        let real = self
            .point
            .attempt("try_reserve", || self.real.try_reserve())?;
        let point = self.point.sibling(OpKind::GiveBack);
        Ok(Permit { point, real })
    }

    /// As [`reserve`](Self::reserve), with a permit that owns the sender.
    pub async fn reserve_owned(mut self) -> Result<OwnedPermit<T>, SendError<()>> {
        // The real future owns the sender, and drops it in one of its own steps.
        self.point.on_drop = None;
        let room = self.real.reserve_owned();
        let real = self.point.wait_at("reserve", self.point.site, room).await?;
        let point = self.point.sibling(OpKind::GiveBack);
        Ok(OwnedPermit { point, real })
    }

    /// As [`try_reserve`](Self::try_reserve), with a permit that owns the sender.
    #[track_caller]
    pub fn try_reserve_owned(self) -> Result<OwnedPermit<T>, TrySendError<Self>> {
        let Self { point, real } = self;
        match point.attempt("try_reserve", || real.try_reserve_owned()) {
            Ok(real) => Ok(OwnedPermit { point, real }),
            Err(TrySendError::Full(real)) => Err(TrySendError::Full(Self { point, real })),
            Err(TrySendError::Closed(real)) => Err(TrySendError::Closed(Self { point, real })),
        }
    }

    forward! {
        wait fn send(&self, message: T) -> impl Future<Output = Result<(), SendError<T>>>;
        attempt fn try_send(&self, message: T) -> Result<(), TrySendError<T>>;
        look fn capacity(&self) -> usize;
        look fn max_capacity(&self) -> usize;
    }
}

impl<T> Permit<'_, T> {
    /// Sends into the room that was kept.
    #[track_caller]
    pub fn send(mut self, message: T) {
        self.point.on_drop = None;
        self.point.call("send", || self.real.send(message));
    }
}

impl<T> OwnedPermit<T> {
    /// Sends into the room that was kept, and gives the sender back.
    #[track_caller]
    pub fn send(self, message: T) -> Sender<T> {
        let Self { point, real } = self;
        let real = point.call("send", || real.send(message));
        Sender { point, real }
    }

    /// Gives up the room, and gives the sender back.
    #[track_caller]
    pub fn release(self) -> Sender<T> {
        let Self { point, real } = self;
        let real = point.call("release", || real.release());
        Sender { point, real }
    }
}
