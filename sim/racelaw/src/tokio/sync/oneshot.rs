//! A channel for one message.

use std::future::poll_fn;
use std::panic::Location;
use std::pin::Pin;
use std::task::{Context, Poll};

use racelaw_engine::ops::OpKind;
pub use tokio::sync::oneshot::error;

use super::point::{Handle, forward, handles};

macro_rules! Real {
    ($Name:ident<$T:ident>) => { tokio::sync::oneshot::$Name<$T> };
}

handles!(Sender, Receiver);

/// Makes a channel.
#[track_caller]
pub fn channel<T>() -> (Sender<T>, Receiver<T>) {
    let (point, (sender, real)) = (Handle::channel(), tokio::sync::oneshot::channel());
    let sender = Sender {
        point: point.sibling(OpKind::Disown),
        real: sender,
    };
    (sender, Receiver { point, real })
}

impl<T> Sender<T> {
    /// Sends the message, or gives it back if the receiver is gone.
    #[track_caller]
    pub fn send(mut self, message: T) -> Result<(), T> {
        self.point.on_drop = None;
        self.point.call("send", || self.real.send(message))
    }

    /// Waits until the receiver is closed or dropped.
    pub async fn closed(&mut self) {
        poll_fn(|context| self.poll_closed(context)).await;
    }

    /// Polls for that.
    #[track_caller]
    pub fn poll_closed(&mut self, context: &mut Context<'_>) -> Poll<()> {
        let poll = || self.real.poll_closed(context);
        self.point.poll("closed", Location::caller(), poll)
    }

    forward! {
        look fn is_closed(&self) -> bool;
    }
}

impl<T> Receiver<T> {
    /// Blocks the thread until the message comes.
    #[track_caller]
    pub fn blocking_recv(self) -> Result<T, error::RecvError> {
        crate::tokio::executor::blocking(self)
    }

    forward! {
        call fn close(mut &self) -> ();
        attempt fn try_recv(mut &self) -> Result<T, error::TryRecvError>;
        look fn is_terminated(&self) -> bool;
        look fn is_empty(&self) -> bool;
    }
}

impl<T> Future for Receiver<T> {
    type Output = Result<T, error::RecvError>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let Self { point, real } = self.get_mut();
        let result = point.poll("recv", point.site, || Pin::new(real).poll(context));
        if result.is_ready() {
            point.on_drop = None;
        }
        result
    }
}
