//! The way back from a peer to the sender of one request.
//!
//! Invariant: a request gets one outcome, the first. Unless its link is silent, it gets [`Lost`]
//! however its way back comes to be dropped.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::Duration;

use racelaw_seams::{Clock, Timers};

use super::cell::Cell;
use super::link::Conditions;
use super::{Fault, Peer};
use crate::Sim;

/// No reply will come. As on a real network, that does not say whether the request was handled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lost;

impl std::fmt::Display for Lost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the request or its reply was lost")
    }
}

impl std::error::Error for Lost {}

/// Answers one request. Dropping it loses the reply.
pub struct Responder<Q, A> {
    pub(super) peer: Peer<Q, A>,
    pub(super) restarts: u64,
    pub(super) back: Return<A>,
}

pub(super) struct Return<A> {
    pub link: Arc<Conditions>,
    /// Absent if the sender does not wait, or once it has been answered.
    slot: Option<Arc<ReplySlot<A>>>,
    /// The sender does not know of a duplicate, and so does not hear of its loss.
    is_copy: bool,
}

pub(super) struct ReplySlot<A>(Cell<Awaiting<A>>);

struct Awaiting<A> {
    /// The outcome, and when it arrives.
    outcome: Option<(Result<A, Lost>, Duration)>,
    /// Absent once there has been an outcome.
    waker: Option<Waker>,
}

impl<Q, A> Responder<Q, A> {
    /// The name of the link's sender.
    pub fn sender(&self) -> &'static str {
        self.back.link.sender
    }

    /// How often the peer had restarted when the request arrived. A server that sees this grow
    /// forgets what it kept in memory.
    pub fn restarts(&self) -> u64 {
        self.restarts
    }

    /// Sends the reply. It is lost if the peer has since restarted, or is cut off from the sender.
    #[track_caller]
    pub fn reply(mut self, reply: A) {
        if self.back.slot.is_none() || !self.peer.can_reply(self.sender(), self.restarts) {
            return;
        }
        crate::note(|| format!("{} replies to {}", self.peer.name(), self.sender()));
        let late_by = match self.back.link.back.strike() {
            Some(Fault::Delay) => self.back.link.outage,
            Some(_) => return,
            None => Duration::ZERO,
        };
        let due = self.back.arrival().saturating_add(late_by);
        if let Some(slot) = self.back.slot.take() {
            let mut outcome = Some((Ok(reply), due));
            wake(slot.0.update(|awaiting| awaiting.settle(&mut outcome)));
        }
    }
}

impl<A> Return<A> {
    pub fn new(link: Arc<Conditions>, slot: Option<Arc<ReplySlot<A>>>, is_copy: bool) -> Self {
        Self {
            link,
            slot,
            is_copy,
        }
    }

    /// Makes its drop no step, once nobody can be waiting.
    pub fn abandon(&mut self) {
        self.slot = None;
    }

    fn arrival(&self) -> Duration {
        Sim::now().saturating_add(self.link.latency)
    }
}

impl<A> Drop for Return<A> {
    fn drop(&mut self) {
        let heard = !self.is_copy && !self.link.silent;
        if let Some(slot) = self.slot.take().filter(|_| heard) {
            let mut outcome = Some((Err(Lost), self.arrival()));
            wake(slot.0.release(|awaiting| awaiting.settle(&mut outcome)));
        }
    }
}

fn wake(sender: Option<Waker>) {
    sender.into_iter().for_each(Waker::wake);
}

impl<A> Awaiting<A> {
    /// Takes `outcome` if it is the first, and gives the sender's waker.
    fn settle(&mut self, outcome: &mut Option<(Result<A, Lost>, Duration)>) -> Option<Waker> {
        let waker = self.waker.take()?;
        self.outcome = outcome.take();
        Some(waker)
    }
}

impl<A> ReplySlot<A> {
    pub fn new(waker: Waker) -> Self {
        let awaiting = Awaiting {
            outcome: None,
            waker: Some(waker),
        };
        Self(Cell::new("reply", awaiting))
    }

    /// Awaits the outcome. It is first polled with the waker that the slot was made with.
    pub async fn receive(&self) -> Result<A, Lost> {
        let mut just_sent = true;
        let (outcome, due) = poll_fn(|context| {
            if std::mem::take(&mut just_sent) {
                return Poll::Pending;
            }
            self.0.update(|awaiting| {
                if let Some(waker) = &mut awaiting.waker {
                    waker.clone_from(context.waker());
                }
                awaiting.outcome.take().map_or(Poll::Pending, Poll::Ready)
            })
        })
        .await;
        if due > Sim::now() {
            Sim::sleep_until(due).await;
        }
        outcome
    }
}
