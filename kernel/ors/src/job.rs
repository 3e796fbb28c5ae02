//! The work that a claim wins: score, publish, store the reply.
//!
//! Invariant: a job settles its session exactly once, even if it panics or is
//! never run, and says "finished" only after the episode is durable.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use episode_kernel::{EpisodeKernel, EvaluationRun, PublishError, SessionId};
use racelaw_seams::Disk;

use crate::session::{State, Work};
use crate::submission::Candidate;
use crate::{Adapter, Code, Handle, Outcome, Refusal, Seams, tool};

/// The sole right, and the duty, to do a session's work.
#[must_use = "a job that is dropped fails its session"]
pub struct Job<R: Seams, D: Disk> {
    pub(crate) adapter: Arc<Adapter<R, D>>,
    pub(crate) handle: Handle,
    pub(crate) kernel_id: SessionId,
    pub(crate) task_id: String,
    pub(crate) work: Option<Work>,
}

impl<R: Seams, D: Disk> Job<R, D> {
    /// Does the work on this thread. `busy` is dropped once all that is left
    /// is to wait for the disk, so a worker's permit can be passed as that.
    pub fn run<Busy>(mut self, busy: Busy) -> Outcome {
        let episode = match self.work.take().expect("only running or dropping takes it") {
            Work::Publish(episode) => episode,
            Work::Score(candidate) => match self.score(candidate) {
                Ok(episode) => episode,
                Err(refusal) => return self.settle(State::Failed(refusal.clone()), Err(refusal)),
            },
        };
        match self.publish(&episode, busy) {
            Ok(()) => {
                let output = Arc::new(tool::output(&episode));
                self.settle(State::Finished(output.clone()), Ok(output))
            }
            Err(refusal) => self.settle(State::Unpublished(episode), Err(refusal)),
        }
    }

    fn score(&self, candidate: Candidate) -> Result<Arc<EvaluationRun>, Refusal> {
        let kernel = self.adapter.kernel();
        let finalize = || kernel.finalize(&self.kernel_id, Some(candidate.into_run_result()));
        match catch_unwind(AssertUnwindSafe(finalize)) {
            Ok(scored) => scored.map_err(|error| self.scoring_failed().caused_by(error)),
            Err(_) => Err(self.scoring_failed().caused_by("a verifier panicked")),
        }
    }

    fn publish<Busy>(&self, episode: &EvaluationRun, busy: Busy) -> Result<(), Refusal> {
        let store = &self.adapter.store;
        let publish = || -> Result<(), PublishError> {
            let written = store.write(episode)?;
            drop(busy);
            store.commit(written)
        };
        match catch_unwind(AssertUnwindSafe(publish)) {
            Ok(Ok(())) => Ok(()),
            Ok(Err(error)) => {
                let bundle = store.root().join(episode.receipt.episode_id());
                let cause = format!("{}: {error}", bundle.display());
                Err(self.publish_failed(error.kind()).caused_by(cause))
            }
            Err(_) => Err(self.publish_failed("panic").caused_by("writing panicked")),
        }
    }

    fn scoring_failed(&self) -> Refusal {
        Code::ScoringFailed
            .because("the submission could not be scored")
            .with("task_id", &self.task_id)
    }

    fn publish_failed(&self, kind: &str) -> Refusal {
        Code::PublishFailed
            .because("the episode is scored but not stored; repeat the call to store it")
            .with("task_id", &self.task_id)
            .with("error", kind)
    }

    fn settle(&self, state: State<R>, outcome: Outcome) -> Outcome {
        if let Some(promise) = self.adapter.table.settle(&self.handle, state) {
            promise.keep(outcome.clone());
        }
        outcome
    }
}

impl<R: Seams, D: Disk> Drop for Job<R, D> {
    fn drop(&mut self) {
        let (state, refusal) = match self.work.take() {
            None => return,
            Some(Work::Score(_)) => (State::Failed(self.scoring_failed()), self.scoring_failed()),
            Some(Work::Publish(episode)) => {
                (State::Unpublished(episode), self.publish_failed("stopped"))
            }
        };
        drop(self.settle(state, Err(refusal)));
    }
}
