//! The receiving end of the network.
//!
//! Invariant: requests arrive in the order that they are due, and those due at one instant in the
//! order of sending. None crosses a partition, a restart or a close.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Poll, Waker, ready};
use std::time::Duration;

use racelaw_seams::{Clock, Timers};

use super::cell::Cell;
use super::exchange::Return;
use super::{Link, Responder};
use crate::{Sim, task};

/// A named place that accepts requests of type `Q` and replies with `A`. Clones are the same peer.
pub struct Peer<Q, A> {
    shared: Arc<(&'static str, Cell<Inbox<Q, A>>)>,
}

/// A request on its way. Dropping it loses it.
pub(super) struct Packet<Q, A> {
    pub body: Q,
    pub due: Duration,
    pub back: Return<A>,
}

struct Inbox<Q, A> {
    packets: VecDeque<Packet<Q, A>>,
    /// The first is kept apart, since there is seldom a second and a list would be allocated for each wait.
    acceptors: (Option<Waker>, Vec<Waker>),
    /// The senders that have been cut off, and until when.
    partitions: Vec<(&'static str, Duration)>,
    restarts: u64,
    closed: bool,
}

enum Next<Q, A> {
    /// With the count of restarts.
    Arrived(Packet<Q, A>, u64),
    Undeliverable(Packet<Q, A>),
    /// With the time at which the first packet is due.
    Wait(Option<Duration>),
    Closed,
}

impl<Q, A> Peer<Q, A> {
    /// Makes a peer. Traces call it `name`.
    #[track_caller]
    pub fn new(name: &'static str) -> Self {
        let inbox = Inbox {
            packets: VecDeque::new(),
            acceptors: (None, Vec::new()),
            partitions: Vec::new(),
            restarts: 0,
            closed: false,
        };
        let shared = Arc::new((name, Cell::new(name, inbox)));
        Self { shared }
    }

    /// The peer's name.
    pub fn name(&self) -> &'static str {
        self.shared.0
    }

    fn inbox(&self) -> &Cell<Inbox<Q, A>> {
        &self.shared.1
    }

    /// Makes a link to this peer from the sender called `sender`.
    pub fn link_from(&self, sender: &'static str) -> Link<Q, A> {
        Link::new(sender, self.clone())
    }

    /// Awaits the next request, or `None` once the peer is closed. Several tasks may accept at
    /// once, and dropping the future loses nothing.
    pub async fn accept(&self) -> Option<(Q, Responder<Q, A>)> {
        let mut timer = pin!(None);
        poll_fn(|context| {
            loop {
                match self.inbox().update(|inbox| inbox.next(context.waker())) {
                    Next::Arrived(Packet { body, back, .. }, restarts) => {
                        let peer = self.clone();
                        let responder = Responder {
                            peer,
                            restarts,
                            back,
                        };
                        return Poll::Ready(Some((body, responder)));
                    }
                    Next::Undeliverable(packet) => drop(packet),
                    Next::Wait(due) => {
                        timer.set(due.map(Sim::sleep_until));
                        let Some(timer) = timer.as_mut().as_pin_mut() else {
                            return Poll::Pending;
                        };
                        ready!(timer.poll(context));
                    }
                    Next::Closed => return Poll::Ready(None),
                }
            }
        })
        .await
    }

    /// As [`accept`](Self::accept), for a thread.
    #[track_caller]
    pub fn accept_blocking(&self) -> Option<(Q, Responder<Q, A>)> {
        task::block_on(self.accept())
    }

    /// Loses all that passes between `sender` and this peer, until [`heal`](Self::heal).
    #[track_caller]
    pub fn partition(&self, sender: &'static str) {
        self.partition_for(sender, Duration::MAX);
    }

    #[track_caller]
    pub(super) fn partition_for(&self, sender: &'static str, span: Duration) {
        self.inbox().update(|inbox| {
            inbox.partitions.retain(|&(_, until)| Sim::now() < until);
            inbox
                .partitions
                .push((sender, Sim::now().saturating_add(span)));
        });
        crate::note(|| format!("{sender} is cut off from {}", self.name()));
    }

    /// Ends any partition from `sender`.
    #[track_caller]
    pub fn heal(&self, sender: &'static str) {
        let inbox = self.inbox();
        inbox.update(|inbox| inbox.partitions.retain(|&(cut, _)| cut != sender));
        crate::note(|| format!("{sender} can reach {} again", self.name()));
    }

    /// Loses the requests on their way here, and the replies to those being handled. Later
    /// requests say so in [`Responder::restarts`].
    #[track_caller]
    pub fn restart(&self) {
        let lost = self.inbox().update(|inbox| {
            inbox.restarts += 1;
            std::mem::take(&mut inbox.packets)
        });
        crate::note(|| format!("{} restarts", self.name()));
        drop(lost);
    }

    /// Loses every request not yet accepted, now or later, and makes `accept` give `None`.
    /// Requests being handled can still be answered.
    #[track_caller]
    pub fn close(&self) {
        let (lost, acceptors) = self.inbox().update(|inbox| {
            inbox.closed = true;
            let lost = std::mem::take(&mut inbox.packets);
            (lost, std::mem::take(&mut inbox.acceptors))
        });
        crate::note(|| format!("{} closes", self.name()));
        drop(lost);
        wake_all(acceptors);
    }

    #[track_caller]
    pub(super) fn enqueue(&self, packet: Packet<Q, A>) {
        let queued = self.inbox().update(|inbox| {
            if inbox.closed || inbox.is_cut_off(packet.back.link.sender) {
                return Err(packet);
            }
            let place = inbox
                .packets
                .partition_point(|queued| queued.due <= packet.due);
            inbox.packets.insert(place, packet);
            Ok(std::mem::take(&mut inbox.acceptors))
        });
        queued.into_iter().for_each(wake_all);
    }

    #[track_caller]
    pub(super) fn can_reply(&self, sender: &str, restarts: u64) -> bool {
        let inbox = self.inbox();
        inbox.read(|inbox| inbox.restarts == restarts && !inbox.is_cut_off(sender))
    }
}

fn wake_all((first, others): (Option<Waker>, Vec<Waker>)) {
    first.into_iter().chain(others).for_each(Waker::wake);
}

impl<Q, A> Inbox<Q, A> {
    fn is_cut_off(&self, sender: &str) -> bool {
        let mut partitions = self.partitions.iter();
        partitions.any(|&(cut, until)| cut == sender && Sim::now() < until)
    }

    fn next(&mut self, acceptor: &Waker) -> Next<Q, A> {
        let due = self.packets.front().map(|packet| packet.due);
        let arrived = due.filter(|&due| due <= Sim::now());
        match arrived.and_then(|_| self.packets.pop_front()) {
            Some(packet) if self.is_cut_off(packet.back.link.sender) => Next::Undeliverable(packet),
            Some(packet) => Next::Arrived(packet, self.restarts),
            None if self.closed => Next::Closed,
            None => {
                let (first, others) = &mut self.acceptors;
                if first.is_none() {
                    *first = Some(acceptor.clone());
                } else if !first
                    .iter()
                    .chain(&*others)
                    .any(|known| known.will_wake(acceptor))
                {
                    others.push(acceptor.clone());
                }
                Next::Wait(due)
            }
        }
    }
}

/// A sender that waits keeps the peer, so none is left to tell. A step here would fall to whichever
/// task drops the peer last, which no step decides.
impl<Q, A> Drop for Inbox<Q, A> {
    fn drop(&mut self) {
        for packet in &mut self.packets {
            packet.back.abandon();
        }
    }
}

impl<Q, A> Clone for Peer<Q, A> {
    fn clone(&self) -> Self {
        let shared = self.shared.clone();
        Self { shared }
    }
}
