//! One session, and what a submit does to it in each state.
//!
//! Invariant: only the call that wins a session records its key, together with
//! its fingerprint, so a key never collects another submission's reward.

use std::sync::Arc;
use std::time::Duration;

use episode_kernel::text::hex;
use episode_kernel::{EvaluationRun, Json, SessionId};
use racelaw_seams::{Entropy, Locks};

use crate::pending::Promise;
use crate::submission::Candidate;
use crate::{Code, Outcome, Pending, Refusal};

/// The name of a session. An id and an alias never name the same one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Handle {
    /// The kernel's id.
    Id(String),
    /// A name that the client chose.
    Alias(String),
}

impl Handle {
    /// The name as the client spells it.
    pub fn as_str(&self) -> &str {
        let (Self::Id(name) | Self::Alias(name)) = self;
        name
    }
}

/// What makes a later call a repeat. Keys are scoped to their session.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// Nothing does.
    None,
    /// This word, with the same submission.
    Given(String),
    /// The same submission.
    Content,
}

/// 32 random hex digits.
pub fn random_token<R: Entropy>() -> String {
    let mut bytes = [0; 16];
    R::fill(&mut bytes);
    hex(bytes)
}

/// The call that won a session.
struct Winner {
    key: Key,
    fingerprint: String,
    call_id: String,
}

pub(crate) enum State<R: Locks> {
    Open,
    /// Queued, scoring or publishing. The first repeat makes the promise.
    Working(Option<Arc<Promise<R>>>),
    Finished(Arc<Json>),
    Unpublished(Arc<EvaluationRun>),
    Failed(Refusal),
}

pub(crate) enum Work {
    Score(Candidate),
    Publish(Arc<EvaluationRun>),
}

/// What the caller of a granted call is to do.
pub(crate) enum Duty<R: Locks> {
    Work(Work),
    Wait(Pending<R>),
    Answer(Outcome),
}

pub(crate) struct Grant<R: Locks> {
    pub duty: Duty<R>,
    pub call_id: String,
    pub kernel_id: SessionId,
    pub task_id: String,
}

pub(crate) struct Session<R: Locks> {
    pub kernel_id: SessionId,
    pub task_id: String,
    pub state: State<R>,
    pub last_used: Duration,
    /// It is to be closed when its work ends.
    pub abandoned: bool,
    winner: Option<Winner>,
}

impl<R: Locks + Entropy> Session<R> {
    pub fn new(kernel_id: SessionId, task_id: &str, now: Duration) -> Self {
        Self {
            kernel_id,
            task_id: task_id.to_owned(),
            state: State::Open,
            last_used: now,
            abandoned: false,
            winner: None,
        }
    }

    pub fn is_working(&self) -> bool {
        matches!(self.state, State::Working(_))
    }

    pub fn claim(
        &mut self,
        handle: &Handle,
        key: Key,
        candidate: Candidate,
    ) -> Result<Grant<R>, Refusal> {
        let Some(winner) = &self.winner else {
            return Ok(self.award(key, candidate));
        };
        let same_key = key != Key::None && key == winner.key;
        let same_content = candidate.fingerprint == winner.fingerprint;
        if same_key && same_content {
            let call_id = winner.call_id.clone();
            return Ok(self.repeat(call_id));
        }
        if same_key && key != Key::Content {
            let refusal = Code::KeyReused.because("this key was sent with another submission");
            return Err(refusal.with("session_id", handle.as_str()));
        }
        Err(self.taken(handle))
    }

    /// A repeat of the call with this id, if that is the session's.
    pub fn resume(&mut self, call_id: &str) -> Option<Grant<R>> {
        let winner = self.winner.as_ref()?;
        (winner.call_id == call_id).then(|| self.repeat(call_id.to_owned()))
    }

    fn award(&mut self, key: Key, candidate: Candidate) -> Grant<R> {
        let call_id = random_token::<R>();
        self.winner = Some(Winner {
            key,
            fingerprint: candidate.fingerprint.clone(),
            call_id: call_id.clone(),
        });
        self.state = State::Working(None);
        self.grant(call_id, Duty::Work(Work::Score(candidate)))
    }

    fn repeat(&mut self, call_id: String) -> Grant<R> {
        let duty = match &mut self.state {
            State::Open => unreachable!("a session that has a winner is never open again"),
            State::Working(promise) => {
                let promise = promise.get_or_insert_with(Promise::new);
                Duty::Wait(Pending::new(promise.clone()))
            }
            State::Finished(output) => Duty::Answer(Ok(output.clone())),
            State::Failed(refusal) => Duty::Answer(Err(refusal.clone())),
            State::Unpublished(episode) => {
                let work = Work::Publish(episode.clone());
                self.state = State::Working(None);
                Duty::Work(work)
            }
        };
        self.grant(call_id, duty)
    }

    fn grant(&self, call_id: String, duty: Duty<R>) -> Grant<R> {
        Grant {
            duty,
            call_id,
            kernel_id: self.kernel_id.clone(),
            task_id: self.task_id.clone(),
        }
    }

    /// The refusal for anyone but the winner.
    pub fn taken(&self, handle: &Handle) -> Refusal {
        let refusal = match self.state {
            State::Open | State::Working(_) => {
                Code::SessionBusy.because("the session is working on a submission")
            }
            State::Finished(_) => {
                Code::SessionFinished.because("the session has had its submission; open a new one")
            }
            State::Unpublished(_) | State::Failed(_) => {
                Code::SessionFailed.because("the session's submission failed; open a new one")
            }
        };
        refusal
            .with("session_id", handle.as_str())
            .with("task_id", &self.task_id)
    }
}
