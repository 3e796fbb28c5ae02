//! A transport that watches what a client does with another, and fails the moment that it
//! breaks a rule of the lifecycle.

use std::sync::Arc;

use plane_client::{Arguments, Fault, Transport};
use racelaw::expect_eq;
use racelaw::sync::Mutex;

use super::Reply;

#[derive(Clone)]
pub struct Ledger(Arc<Mutex<Vec<Candidate>>>);

#[derive(Clone, Copy, Default)]
struct Candidate {
    proven: bool,
    /// Whether a request on it has failed or been given up on.
    spoiled: bool,
    deletes: usize,
    /// Whether its DELETE has finished or been given up on.
    deleted: bool,
}

pub struct Watched<T>(pub T, pub Ledger);

/// Records the end of a request, also when the request is dropped.
struct OnEnd<'a>(&'a Ledger, usize, fn(&mut Candidate));

impl Drop for OnEnd<'_> {
    fn drop(&mut self) {
        self.0.edit(self.1, self.2);
    }
}

impl Ledger {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::named("ledger", Vec::new())))
    }

    fn with<A>(&self, section: impl FnOnce(&mut Vec<Candidate>) -> A) -> A {
        section(
            &mut self
                .0
                .lock()
                .expect("nothing panics under the ledger's lock"),
        )
    }

    fn edit(&self, index: usize, change: impl FnOnce(&mut Candidate)) -> Candidate {
        self.with(|candidates| {
            change(&mut candidates[index]);
            candidates[index]
        })
    }

    pub fn candidates(&self) -> usize {
        self.with(|candidates| candidates.len())
    }

    /// Fails unless each candidate so far has had its one DELETE, and that has ended.
    #[track_caller]
    pub fn expect_all_deleted(&self, when: &str) {
        let left = self.with(|all| all.iter().filter(|candidate| !candidate.deleted).count());
        expect_eq!(left, 0, "sessions whose DELETE has not ended when {when}");
    }
}

impl<T: Transport> Transport for Watched<T> {
    type Session = (usize, T::Session);

    fn candidate(&self) -> Self::Session {
        let (index, sound) = self.1.with(|all| {
            let sound = all
                .iter()
                .filter(|old| !old.spoiled && old.deletes == 0)
                .count();
            all.push(Candidate::default());
            (all.len() - 1, sound)
        });
        expect_eq!(sound, 0, "sound sessions when another is opened");
        (index, self.0.candidate())
    }

    async fn open(&self, (_, session): &Self::Session) -> Result<(), Fault> {
        self.0.open(session).await
    }

    async fn call(&self, (index, session): &Self::Session, tool: &str, args: &Arguments) -> Reply {
        let is_proof = tool == "list_permissions";
        let proven = self.1.edit(*index, |_| {}).proven;
        assert!(is_proof || proven, "a call runs on an unproven session");
        let mut end = OnEnd(&self.1, *index, |candidate| candidate.spoiled = true);
        let result = self.0.call(session, tool, args).await?;
        end.2 = match is_proof && result["structuredContent"]["identity"] == "@ada" {
            true => |candidate| candidate.proven = true,
            false => |_| {},
        };
        Ok(result)
    }

    async fn delete(&self, (index, session): &Self::Session) -> Result<(), Fault> {
        let candidate = self.1.edit(*index, |candidate| candidate.deletes += 1);
        expect_eq!(candidate.deletes, 1, "DELETEs of one session");
        let _end = OnEnd(&self.1, *index, |candidate| candidate.deleted = true);
        self.0.delete(session).await
    }
}
