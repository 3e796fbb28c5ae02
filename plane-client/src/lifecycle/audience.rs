//! One waker for all the callers who wait on a step.
//!
//! Invariant: an [`Audience`] never changes, and joining makes a longer one. So a step's waker
//! takes no lock and can be called from anywhere, and joining costs the same however many wait.

use std::sync::Arc;
use std::task::{Wake, Waker};

/// A caller's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket(pub u64);

/// The callers to wake.
#[derive(Clone, Default)]
pub(super) struct Audience(Option<Arc<Member>>);

struct Member {
    ticket: Ticket,
    waker: Waker,
    earlier: Audience,
}

impl Audience {
    pub fn join(&mut self, ticket: Ticket, waker: Waker) {
        let earlier = std::mem::take(self);
        self.0 = Some(Arc::new(Member {
            ticket,
            waker,
            earlier,
        }));
    }

    /// A waker that wakes every member.
    pub fn waker(&self) -> Waker {
        self.0.clone().map_or(Waker::noop().clone(), Waker::from)
    }

    /// The wakers of all but the caller who is running.
    pub fn others(&self, running: Ticket) -> impl Iterator<Item = Waker> {
        let members = self.0.iter().flat_map(|latest| latest.and_earlier());
        let others = members.filter(move |member| member.ticket != running);
        others.map(|member| member.waker.clone())
    }
}

impl Member {
    fn and_earlier(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |member| member.earlier.0.as_deref())
    }
}

impl Wake for Member {
    fn wake(self: Arc<Self>) {
        for member in self.and_earlier() {
            member.waker.wake_by_ref();
        }
    }
}

impl Drop for Member {
    /// Unlinks in a loop, since a long list would overflow the stack if it recursed.
    fn drop(&mut self) {
        let mut next = self.earlier.0.take();
        while let Some(mut member) = next.and_then(Arc::into_inner) {
            next = member.earlier.0.take();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_audience_is_woken_and_dropped_on_a_small_stack() {
        let mut audience = Audience::default();
        for ticket in 0..200_000 {
            audience.join(Ticket(ticket), Waker::noop().clone());
        }
        audience.waker().wake();
        assert_eq!(audience.others(Ticket(7)).count(), 199_999);
    }
}
