//! The simulated channel.
//!
//! Only sends race with one another: the nth receive gets the nth message whenever it
//! runs. So a receive conflicts with nothing, and names the send that it follows. A send
//! to a full channel likewise takes its place in line at once, and then waits for room.
//! A channel with no room at all has some for one message while its receiver listens.
//!
//! std only wakes a sender when there is room, and does not keep that room for it. So one
//! that is still waiting when the clock moves loses its place, and sends again once it is woken.
//!
//! Invariant: the steps that an operation takes do not depend on whether it had to wait within
//! an instant, and the queue is never borrowed across a step or while a message is dropped.

use std::cell::RefMut;
use std::collections::{BTreeMap, VecDeque};
use std::panic::Location;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, SendError, TryRecvError, TrySendError};
use std::time::Duration;

use racelaw_engine::ops::{self, Identity, Noun, OpKind, Site, StepId, TaskId};

use crate::bound::Bound;

struct Channel<T> {
    identity: Identity,
    origin: Site,
    bound: Option<usize>,
    queue: Bound<Queue<T>>,
}

struct Queue<T> {
    /// Each with the step that sent it. Those past the bound belong to senders that wait.
    messages: VecDeque<(T, StepId)>,
    /// How many have been received.
    taken: usize,
    /// For a channel with a bound, the step that made room for each message past it.
    rooms: Vec<StepId>,
    senders: usize,
    sender_drops: Vec<StepId>,
    waiting_senders: VecDeque<TaskId>,
    waiting_receiver: Option<TaskId>,
    /// With a bound of 0, the step in which the receiver began to listen, until a message has that room.
    offer: Option<StepId>,
    receiver_drop: Option<StepId>,
    /// The senders that have lost their places and still wait, with their messages.
    displaced: VecDeque<(TaskId, T)>,
    /// The messages of the senders that have been woken with no room, and the step that woke each.
    returned: BTreeMap<TaskId, (T, StepId)>,
}

pub(super) struct Tx<T>(Arc<Channel<T>>);
pub(super) struct Rx<T>(Arc<Channel<T>>);

#[track_caller]
pub(super) fn channel<T>(bound: Option<usize>) -> (Tx<T>, Rx<T>) {
    let queue = Bound::new(Queue {
        messages: VecDeque::new(),
        taken: 0,
        rooms: Vec::with_capacity(if bound.is_some() { 16 } else { 0 }),
        senders: 1,
        sender_drops: Vec::new(),
        waiting_senders: VecDeque::new(),
        waiting_receiver: None,
        offer: None,
        receiver_drop: None,
        displaced: VecDeque::new(),
        returned: BTreeMap::new(),
    });
    let channel = Arc::new(Channel {
        identity: Identity::new(""),
        origin: Location::caller(),
        bound,
        queue,
    });
    (Tx(channel.clone()), Rx(channel))
}

impl<T> Channel<T> {
    #[inline(always)]
    fn queue(&self) -> RefMut<'_, Queue<T>> {
        self.queue.get()
    }

    #[inline(always)]
    fn step(&self, kind: OpKind, changes: bool, site: Site) -> StepId {
        let step = ops::step(&self.identity, Noun::Channel, kind, changes, site);
        step.unwrap_or_else(|| {
            panic!(
                "the channel made at {} in a simulation is used outside it",
                self.origin
            )
        })
    }

    /// Takes a step for a destructor, which may also run outside the simulation.
    fn leave(&self, kind: OpKind) -> Option<(StepId, RefMut<'_, Queue<T>>)> {
        let step = ops::step(&self.identity, Noun::Channel, kind, true, self.origin);
        Some((step.unwrap_or_default(), self.queue.try_get()?))
    }

    #[inline(always)]
    fn wait(&self, kind: OpKind, limit: Option<Duration>, site: Site) -> Option<StepId> {
        ops::wait(&self.identity, Noun::Channel, kind, limit, site)
    }

    /// Takes the first message in `step`, which makes room for a sender that waits.
    #[inline(always)]
    fn take(&self, queue: &mut Queue<T>, step: StepId) -> Option<T> {
        self.expire_places(queue);
        let (message, _) = queue.messages.pop_front()?;
        queue.taken += 1;
        if self.bound.is_some() && queue.rooms.len() < queue.taken {
            queue.make_room(step);
            queue.return_message(step);
        }
        Some(message)
    }

    /// Displaces the senders that wait, if the clock has moved since they came. In a rendezvous
    /// they keep their places, since std's receiver takes the message from the first of them.
    #[inline(always)]
    fn expire_places(&self, queue: &mut Queue<T>) {
        let is_old = |&(_, sent): &(T, StepId)| sent < ops::last_tick();
        if !queue.waiting_senders.is_empty()
            && self.bound != Some(0)
            && queue.messages.back().is_some_and(is_old)
        {
            queue.displace_senders();
        }
    }
}

impl<T> Queue<T> {
    #[inline(always)]
    fn wake_receiver(&mut self) {
        if let Some(receiver) = self.waiting_receiver.take() {
            ops::resume(receiver);
        }
    }

    #[inline(always)]
    fn push(&mut self, message: T, step: StepId) {
        self.messages.push_back((message, step));
        self.wake_receiver();
        self.use_offer();
    }

    /// Every sender that waits is behind the room made so far, so this is the first one's.
    #[inline(always)]
    fn make_room(&mut self, step: StepId) {
        self.rooms.push(step);
        if let Some(sender) = self.waiting_senders.pop_front() {
            ops::resume(sender);
        }
    }

    #[cold]
    fn displace_senders(&mut self) {
        let accepted = self.messages.len() - self.waiting_senders.len();
        let messages = self.messages.drain(accepted..).map(|(message, _)| message);
        self.displaced
            .extend(self.waiting_senders.drain(..).zip(messages));
    }

    /// Wakes the first displaced sender, as a result of `step`. Says whether there was one.
    #[inline(always)]
    fn return_message(&mut self, step: StepId) -> bool {
        let Some((sender, message)) = self.displaced.pop_front() else {
            return false;
        };
        self.returned.insert(sender, (message, step));
        ops::resume(sender);
        true
    }

    #[inline(always)]
    fn use_offer(&mut self) {
        if let Some(step) = self.offer.take_if(|_| !self.messages.is_empty()) {
            self.make_room(step);
        }
    }
}

impl<T> Tx<T> {
    pub fn send(&self, mut message: T, site: Site) -> Result<(), SendError<T>> {
        loop {
            let step = self.0.step(OpKind::Send, true, site);
            let mut queue = self.0.queue();
            if queue.receiver_drop.is_some() {
                return Err(SendError(message));
            }
            self.0.expire_places(&mut queue);
            let place = queue.taken + queue.messages.len();
            queue.push(message, step);
            // The message fits once the one `bound` places ahead of it has been taken.
            let Some(ahead) = self.0.bound.and_then(|bound| place.checked_sub(bound)) else {
                return Ok(());
            };
            let waiter = (ahead >= queue.rooms.len()).then(ops::arm).flatten();
            queue.waiting_senders.extend(waiter);
            drop(queue);
            self.0.wait(OpKind::Sent, None, site);
            let mut queue = self.0.queue();
            let Some((unsent, cause)) = waiter.and_then(|me| queue.returned.remove(&me)) else {
                ops::follow(queue.rooms[ahead]);
                return Ok(());
            };
            ops::follow(cause);
            if queue.receiver_drop == Some(cause) {
                return Err(SendError(unsent));
            }
            ops::describe_result(|| "only woken, and must send again".into());
            message = unsent;
        }
    }

    pub fn try_send(&self, message: T, site: Site) -> Result<(), TrySendError<T>> {
        let step = self.0.step(OpKind::TrySend, false, site);
        let mut queue = self.0.queue();
        if queue.receiver_drop.is_some() {
            ops::changed();
            ops::describe_result(|| "disconnected".into());
            return Err(TrySendError::Disconnected(message));
        }
        let room = self.0.bound.unwrap_or(usize::MAX);
        if queue.messages.len() >= room.max(queue.offer.is_some().into()) {
            ops::describe_result(|| "full".into());
            return Err(TrySendError::Full(message));
        }
        ops::changed();
        queue.push(message, step);
        Ok(())
    }
}

impl<T> Clone for Tx<T> {
    fn clone(&self) -> Self {
        self.0.queue().senders += 1;
        Self(self.0.clone())
    }
}

impl<T> Drop for Tx<T> {
    fn drop(&mut self) {
        let Some((step, mut queue)) = self.0.leave(OpKind::DropSender) else {
            return;
        };
        queue.sender_drops.push(step);
        queue.senders -= 1;
        if queue.senders == 0 {
            queue.wake_receiver();
        }
    }
}

impl<T> Rx<T> {
    pub fn recv(&self, limit: Option<Duration>, site: Site) -> Result<T, RecvTimeoutError> {
        let channel = &*self.0;
        let last_look = || {
            self.try_recv(site).map_err(|error| match error {
                TryRecvError::Empty => RecvTimeoutError::Timeout,
                TryRecvError::Disconnected => RecvTimeoutError::Disconnected,
            })
        };
        if limit == Some(Duration::ZERO) {
            return last_look();
        }
        let listens = channel.bound == Some(0);
        let offer = listens.then(|| channel.step(OpKind::Listen, true, site));
        let mut queue = channel.queue();
        queue.offer = offer;
        queue.use_offer();
        if queue.messages.is_empty() && queue.senders > 0 {
            queue.waiting_receiver = ops::arm();
        }
        drop(queue);
        let Some(mut step) = channel.wait(OpKind::Receive, limit, site) else {
            channel.queue().waiting_receiver = None;
            return last_look();
        };
        let mut queue = channel.queue();
        let Some(&(_, sent)) = queue.messages.front() else {
            queue.sender_drops.iter().copied().for_each(ops::follow);
            ops::describe_result(|| "disconnected".into());
            return Err(RecvTimeoutError::Disconnected);
        };
        ops::follow(sent);
        if channel.bound.is_some_and(|bound| bound > 0) {
            // `try_send` can tell whether room has been made, so that is a step of its own.
            drop(queue);
            step = channel.step(OpKind::Take, true, site);
            queue = channel.queue();
        }
        channel
            .take(&mut queue, step)
            .ok_or(RecvTimeoutError::Disconnected)
    }

    pub fn try_recv(&self, site: Site) -> Result<T, TryRecvError> {
        let step = self.0.step(OpKind::TryReceive, false, site);
        let mut queue = self.0.queue();
        queue.offer = None;
        let error = if queue.senders == 0 {
            TryRecvError::Disconnected
        } else {
            TryRecvError::Empty
        };
        let received = self.0.take(&mut queue, step).ok_or(error);
        match received {
            Err(TryRecvError::Empty) => ops::describe_result(|| "empty".into()),
            Err(TryRecvError::Disconnected) => {
                ops::changed();
                ops::describe_result(|| "disconnected".into());
            }
            Ok(_) => ops::changed(),
        }
        received
    }
}

impl<T> Drop for Rx<T> {
    fn drop(&mut self) {
        let Some((step, mut queue)) = self.0.leave(OpKind::DropReceiver) else {
            return;
        };
        queue.receiver_drop = Some(step);
        queue.displace_senders();
        while queue.return_message(step) {}
        let _unread = std::mem::take(&mut queue.messages);
        drop(queue);
    }
}
