//! The open sessions.
//!
//! Invariant: every call is one section under one lock, and begins by closing
//! what has expired. The kernel's sessions start and close inside that section,
//! so the two tables agree. A working session is never removed, and no call
//! visits the sessions that have not expired.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use episode_kernel::{EpisodeKernel, ResidencyKernel};
use racelaw_seams::Lock;

use crate::pending::Promise;
use crate::session::{Grant, Session, State};
use crate::submission::Candidate;
use crate::{Code, Handle, Key, Refusal, Seams};

pub(crate) struct Table<R: Seams> {
    pub kernel: ResidencyKernel<R>,
    sessions: R::Lock<Sessions<R>>,
    limit: usize,
    idle_timeout: Duration,
}

struct Sessions<R: Seams> {
    by_handle: BTreeMap<Handle, Session<R>>,
    /// Each session, by its last use. One that works past its expiry is absent until it settles.
    by_use: BTreeSet<(Duration, Handle)>,
}

impl<R: Seams> Sessions<R> {
    /// Finds a session, and restarts its idle clock.
    fn touch(&mut self, handle: &Handle) -> Result<&mut Session<R>, Refusal> {
        let session = self.by_handle.get_mut(handle).ok_or_else(|| {
            Code::SessionUnknown
                .because("the session was never opened, is closed or has expired")
                .with("session_id", handle.as_str())
        })?;
        let mut entry = (session.last_used, handle.clone());
        self.by_use.remove(&entry);
        session.last_used = R::now();
        entry.0 = session.last_used;
        self.by_use.insert(entry);
        Ok(session)
    }

    fn insert(&mut self, handle: Handle, session: Session<R>) {
        self.by_use.insert((session.last_used, handle.clone()));
        self.by_handle.insert(handle, session);
    }

    fn remove(&mut self, handle: &Handle) {
        if let Some((handle, session)) = self.by_handle.remove_entry(handle) {
            self.by_use.remove(&(session.last_used, handle));
        }
    }
}

impl<R: Seams> Table<R> {
    pub fn new(kernel: ResidencyKernel<R>, limit: usize, idle_timeout: Duration) -> Self {
        let sessions = Sessions {
            by_handle: BTreeMap::new(),
            by_use: BTreeSet::new(),
        };
        Self {
            kernel,
            sessions: R::lock("submissions", sessions),
            limit,
            idle_timeout,
        }
    }

    fn enter<T>(&self, section: impl FnOnce(&mut Sessions<R>) -> T) -> T {
        let mut sessions = self.sessions.lock();
        self.expire(&mut sessions);
        section(&mut sessions)
    }

    fn expire(&self, sessions: &mut Sessions<R>) {
        let now = R::now();
        let is_due = |(used, _): &(Duration, _)| used.saturating_add(self.idle_timeout) <= now;
        while sessions.by_use.first().is_some_and(is_due)
            && let Some((_, handle)) = sessions.by_use.pop_first()
        {
            let session = &sessions.by_handle[&handle];
            if session.is_working() {
                continue;
            }
            self.release(session);
            sessions.remove(&handle);
        }
    }

    /// Closes the kernel's session, if it is still there.
    fn release(&self, session: &Session<R>) {
        let closed = self.kernel.close(&session.kernel_id);
        closed.expect("the kernel scores only for a working session");
    }

    pub fn count(&self) -> usize {
        self.enter(|sessions| sessions.by_handle.len())
    }

    pub fn open(&self, alias: Option<&str>, task_id: &str) -> Result<Handle, Refusal> {
        self.kernel.entry(task_id)?;
        let alias = alias.map(|alias| Handle::Alias(alias.to_owned()));
        self.enter(|sessions| {
            if let Some(alias) = &alias
                && let Ok(session) = sessions.touch(alias)
            {
                return match session.task_id == task_id {
                    true => Ok(alias.clone()),
                    false => Err(Code::BadRequest.because("the session is open on another task")),
                };
            }
            if sessions.by_handle.len() >= self.limit {
                let message = format!("the limit of {} sessions is reached", self.limit);
                return Err(Code::Overloaded.because(message));
            }
            let kernel_id = self.kernel.start(task_id)?;
            let handle = alias.unwrap_or_else(|| Handle::Id(kernel_id.to_string()));
            let session = Session::new(kernel_id, task_id, R::now());
            sessions.insert(handle.clone(), session);
            Ok(handle)
        })
    }

    pub fn task_of(&self, handle: &Handle) -> Result<String, Refusal> {
        self.enter(|sessions| Ok(sessions.touch(handle)?.task_id.clone()))
    }

    /// An unknown session is reported before a bad submission.
    pub fn claim(
        &self,
        handle: &Handle,
        key: Key,
        candidate: Result<Candidate, Refusal>,
    ) -> Result<Grant<R>, Refusal> {
        self.enter(|sessions| sessions.touch(handle)?.claim(handle, key, candidate?))
    }

    pub fn resume(&self, handle: &Handle, call_id: &str) -> Result<Option<Grant<R>>, Refusal> {
        self.enter(|sessions| Ok(sessions.touch(handle)?.resume(call_id)))
    }

    /// Ends a session's work, and returns the promise made to those who wait for it.
    pub fn settle(&self, handle: &Handle, state: State<R>) -> Option<Arc<Promise<R>>> {
        self.enter(|sessions| {
            let session = sessions.touch(handle).ok()?;
            // The kernel's session holds the whole episode, and has no further use.
            self.release(session);
            let before = std::mem::replace(&mut session.state, state);
            if session.abandoned {
                sessions.remove(handle);
            }
            match before {
                State::Working(promise) => promise,
                _ => None,
            }
        })
    }

    /// Closes a session, unless it is working: then `if_working` decides.
    pub fn close<E>(
        &self,
        handle: &Handle,
        if_working: impl FnOnce(&mut Session<R>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.enter(|sessions| match sessions.touch(handle) {
            Ok(session) if session.is_working() => if_working(session),
            Ok(session) => {
                self.release(session);
                sessions.remove(handle);
                Ok(())
            }
            Err(_) => Ok(()),
        })
    }
}
