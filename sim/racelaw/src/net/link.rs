//! The sending end of the network.
//!
//! Invariant: with no fault, a link delivers each request once, in the order of sending.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use racelaw_seams::Clock;

use super::exchange::{Lost, ReplySlot, Return};
use super::fault::Hazards;
use super::peer::Packet;
use super::{Fault, Peer};
use crate::{Sim, task};

/// Carries requests of type `Q` from a named sender to one [`Peer`], and its replies back.
pub struct Link<Q, A> {
    to: Peer<Q, A>,
    conditions: Arc<Conditions>,
}

#[derive(Clone)]
pub(super) struct Conditions {
    pub sender: &'static str,
    pub latency: Duration,
    pub outage: Duration,
    pub silent: bool,
    outward: Hazards,
    pub back: Hazards,
}

impl<Q, A> Link<Q, A> {
    pub(super) fn new(sender: &'static str, to: Peer<Q, A>) -> Self {
        let conditions = Arc::new(Conditions {
            sender,
            latency: Duration::ZERO,
            outage: Duration::from_secs(1),
            silent: false,
            outward: Hazards::default(),
            back: Hazards::default(),
        });
        Self { to, conditions }
    }

    fn with(mut self, change: impl FnOnce(&mut Conditions)) -> Self {
        change(Arc::make_mut(&mut self.conditions));
        self
    }

    /// Sets the virtual time that each direction takes. The default is none.
    pub fn latency(self, latency: Duration) -> Self {
        self.with(|conditions| conditions.latency = latency)
    }

    /// Sets the faults that the search may inject. The default is none.
    pub fn faults(self, allowed: &[Fault]) -> Self {
        self.with(|conditions| {
            conditions.outward = Hazards::among(allowed, Fault::of_a_request);
            conditions.back = Hazards::among(allowed, Fault::of_a_reply);
        })
    }

    /// Sets how long an injected delay or partition lasts. The default is 1 s.
    pub fn outage(self, outage: Duration) -> Self {
        self.with(|conditions| conditions.outage = outage)
    }

    /// Makes a loss silent: the request waits for ever, so the sender needs a timeout. By default
    /// it gives [`Lost`], as a reset connection does.
    pub fn silent(self) -> Self {
        self.with(|conditions| conditions.silent = true)
    }
}

impl<Q: Clone, A> Link<Q, A> {
    /// Sends a request and awaits its reply. Dropping the future does not recall the request.
    pub async fn request(&self, request: Q) -> Result<A, Lost> {
        let waker = poll_fn(|context| Poll::Ready(context.waker().clone())).await;
        let slot = Arc::new(ReplySlot::new(waker));
        self.transmit(request, Some(&slot));
        slot.receive().await
    }

    /// As [`request`](Self::request), for a thread.
    #[track_caller]
    pub fn request_blocking(&self, request: Q) -> Result<A, Lost> {
        task::block_on(self.request(request))
    }

    /// Sends a message and does not wait. Any reply is discarded.
    #[track_caller]
    pub fn send(&self, message: Q) {
        self.transmit(message, None);
    }

    #[track_caller]
    fn transmit(&self, body: Q, slot: Option<&Arc<ReplySlot<A>>>) {
        let link = &self.conditions;
        crate::note(|| format!("{} sends to {}", link.sender, self.to.name()));
        let packet = |body, is_copy, late_by| Packet {
            body,
            due: Sim::now()
                .saturating_add(link.latency)
                .saturating_add(late_by),
            back: Return::new(link.clone(), slot.cloned(), is_copy),
        };
        let (mut late_by, mut copy) = (Duration::ZERO, None);
        match link.outward.strike() {
            None | Some(Fault::LoseReply) => {}
            Some(Fault::LoseRequest) => return drop(packet(body, false, late_by)),
            Some(Fault::Duplicate) => copy = Some((body.clone(), Duration::ZERO)),
            Some(Fault::DuplicateLate) => copy = Some((body.clone(), link.outage)),
            Some(Fault::Delay) => late_by = link.outage,
            Some(Fault::Partition) => self.to.partition_for(link.sender, link.outage),
            Some(Fault::Restart) => self.to.restart(),
        }
        self.to.enqueue(packet(body, false, late_by));
        if let Some((body, late_by)) = copy {
            self.to.enqueue(packet(body, true, late_by));
        }
    }
}

impl<Q, A> Clone for Link<Q, A> {
    fn clone(&self) -> Self {
        Self {
            to: self.to.clone(),
            conditions: self.conditions.clone(),
        }
    }
}
