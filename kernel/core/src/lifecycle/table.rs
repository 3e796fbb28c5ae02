//! The table of open sessions, and the kernel's only lock.
//!
//! Invariant: each function takes the lock once, and no guard leaves it. Only a
//! [`Claim`] moves a session out of `finalizing`, and dropping one always does.

use std::collections::BTreeMap;
use std::collections::btree_map::Keys;
use std::sync::Arc;

use racelaw_seams::{Lock, Locks};

use super::{Session, SessionId, SessionState};
use crate::json::Json;
use crate::refusal::{AdmissionCode, KernelCode, Refusal};
use crate::scoring::EvaluationRun;

pub(super) struct Table<R: Locks> {
    sessions: R::Lock<BTreeMap<SessionId, Session>>,
    limit: usize,
}

/// The sole right to score one session. Dropped without a result, as on an
/// error or a panic, it records the failure.
pub(super) struct Claim<'a, R: Locks> {
    table: &'a Table<R>,
    pub session: Session,
    pub result: Option<Arc<EvaluationRun>>,
}

impl<R: Locks> Drop for Claim<'_, R> {
    fn drop(&mut self) {
        self.table.release(&self.session.id, self.result.take());
    }
}

fn unknown(id: &str) -> Refusal {
    let detail = Json::object([("session_id", id.into())]);
    Refusal::kernel(
        KernelCode::SessionUnknown,
        "no such session is open",
        detail,
    )
}

impl<R: Locks> Table<R> {
    pub fn new(limit: usize) -> Self {
        Self {
            sessions: R::lock("sessions", BTreeMap::new()),
            limit,
        }
    }

    pub fn list<T>(&self, read: fn(Keys<'_, SessionId, Session>) -> T) -> T {
        read(self.sessions.lock().keys())
    }

    pub fn try_count(&self) -> Option<usize> {
        self.sessions.try_lock().map(|sessions| sessions.len())
    }

    pub fn lookup(&self, id: &str) -> Result<Session, Refusal> {
        self.sessions
            .lock()
            .get(id)
            .cloned()
            .ok_or_else(|| unknown(id))
    }

    pub fn register(&self, session: Session) -> Result<(), Refusal> {
        let mut sessions = self.sessions.lock();
        if sessions.len() >= self.limit {
            let message = format!("the limit on open sessions, {}, is reached", self.limit);
            return Err(AdmissionCode::SessionLimit.because(message));
        }
        sessions.insert(session.id.clone(), session);
        Ok(())
    }

    pub fn claim(&self, id: &str, has_result: bool) -> Result<Claim<'_, R>, Refusal> {
        let mut sessions = self.sessions.lock();
        let session = sessions.get_mut(id).ok_or_else(|| unknown(id))?;
        session.require_unclaimed()?;
        session.require_fitting_result(has_result)?;
        session.state = SessionState::Finalizing;
        Ok(Claim {
            table: self,
            session: session.clone(),
            result: None,
        })
    }

    fn release(&self, id: &str, result: Option<Arc<EvaluationRun>>) {
        let mut sessions = self.sessions.lock();
        if let Some(session) = sessions.get_mut(id) {
            session.state = match result {
                Some(_) => SessionState::Finalized,
                None => SessionState::FinalizeFailed,
            };
            session.result = result;
        }
    }

    /// The caller drops the session, so that its result is freed outside the lock.
    pub fn close(&self, id: &str) -> Result<Option<Session>, Refusal> {
        let mut sessions = self.sessions.lock();
        sessions
            .get(id)
            .map_or(Ok(()), Session::require_closeable)?;
        Ok(sessions.remove(id))
    }
}
