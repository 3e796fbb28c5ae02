//! Records concurrent calls.
//!
//! Invariant: a call's beginning and another's return are steps that conflict,
//! so a proof runs both orders of them. Two beginnings commute, and so do two
//! returns, because their order says nothing about which call preceded which.

use std::panic::Location;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use racelaw_engine::ops::{self, Identity, OpKind, Site};

use super::search::{self, Entry, MAX_CALLS, MAX_WORK};
use super::{Model, explain};

/// The calls made on one system, in real-time order. Clones share them.
pub struct History<M: Model>(Arc<Shared<M>>);

struct Shared<M: Model> {
    identity: Identity,
    initial: M,
    /// Never held across a step, so the scheduler need not know of it.
    log: Mutex<Log<M>>,
}

struct Log<M: Model> {
    entries: Vec<Entry<M>>,
    events: usize,
}

impl<M: Model> History<M> {
    /// An empty history of a system whose state is `initial`.
    #[track_caller]
    pub fn new(initial: M) -> Self {
        let log = Mutex::new(Log {
            entries: Vec::new(),
            events: 0,
        });
        Self(Arc::new(Shared {
            identity: Identity::new("history"),
            initial,
            log,
        }))
    }

    /// Runs `perform`, which makes `call` on the real system, and records its reply.
    ///
    /// If it panics, the call may or may not have taken effect.
    #[track_caller]
    pub fn record(&self, call: M::Call, perform: impl FnOnce(&M::Call) -> M::Reply) -> M::Reply {
        let index = self.begin(&call, Location::caller());
        self.end(index, perform(&call), Location::caller())
    }

    /// As [`record`](Self::record), for a future. The call begins at the first poll.
    ///
    /// If the future is dropped, the call may or may not have taken effect.
    #[track_caller]
    pub fn record_async(
        &self,
        call: M::Call,
        perform: impl Future<Output = M::Reply>,
    ) -> impl Future<Output = M::Reply> {
        let site = Location::caller();
        async move {
            let index = self.begin(&call, site);
            self.end(index, perform.await, site)
        }
    }

    /// Panics unless some order of the calls, each taking effect between its
    /// beginning and its return, makes the model give the same replies.
    #[track_caller]
    pub fn check(&self) {
        ops::atomic_step(
            &self.0.identity,
            0,
            OpKind::Update,
            false,
            Location::caller(),
        );
        let entries = self.log().entries.clone();
        crate::sometimes(
            "a call is recorded before its history is checked",
            !entries.is_empty(),
        );
        let mut work = MAX_WORK;
        match search::explains(&self.0.initial, &entries, &mut work, |_, _, _| ()) {
            Ok(true) => {}
            Ok(false) => panic!(
                "{}",
                explain::failure(&self.0.initial, &entries, MAX_WORK - work)
            ),
            Err(too_long) => panic!("{too_long}"),
        }
    }

    fn log(&self) -> MutexGuard<'_, Log<M>> {
        self.0.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn begin(&self, call: &M::Call, site: Site) -> usize {
        ops::atomic_step(&self.0.identity, 0, OpKind::Call, false, site);
        ops::describe_result(|| format!("{call:?}"));
        let mut log = self.log();
        assert!(
            log.entries.len() < MAX_CALLS,
            "a history holds at most {MAX_CALLS} calls"
        );
        log.events += 1;
        let began = log.events;
        log.entries.push(Entry {
            call: call.clone(),
            began,
            returned: None,
            reply: None,
        });
        log.entries.len() - 1
    }

    fn end(&self, index: usize, reply: M::Reply, site: Site) -> M::Reply {
        ops::atomic_step(&self.0.identity, 0, OpKind::Return, false, site);
        ops::describe_result(|| format!("{reply:?}"));
        let mut log = self.log();
        log.events += 1;
        let returned = Some(log.events);
        let entry = &mut log.entries[index];
        (entry.returned, entry.reply) = (returned, Some(reply.clone()));
        reply
    }
}

impl<M: Model> Clone for History<M> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
