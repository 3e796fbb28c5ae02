//! Whole episodes with a local agent: one task, or every task of a split.
//!
//! Invariant: every route goes through [`run_episode`], which alone launches an
//! agent, and closes its session on every path.

use std::sync::Arc;

use racelaw_seams::{Clock, Disk, Entropy, Locks, Real};

use super::{Agent, AgentError, run_agent};
use crate::bundle::{PublishError, Published, Publisher};
use crate::json::Json;
use crate::lifecycle::{EpisodeKernel, FinalizeError, Options, ResidencyKernel, SessionId};
use crate::package::{Catalog, Subject};
use crate::refusal::Refusal;
use crate::scoring::EvaluationRun;

/// Why a task gave no episode.
#[derive(Debug, thiserror::Error)]
pub enum EpisodeError {
    /// The task was not admitted.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The agent could not be started.
    #[error(transparent)]
    Agent(#[from] AgentError),
    /// Scoring failed.
    #[error(transparent)]
    Finalize(#[from] FinalizeError),
}

/// A session that is closed when this is dropped.
struct OpenSession<'a> {
    kernel: &'a dyn EpisodeKernel,
    id: SessionId,
}

impl Drop for OpenSession<'_> {
    fn drop(&mut self) {
        // Only a session that is being scored refuses, and ours no longer is.
        let _ = self.kernel.close(&self.id);
    }
}

/// Starts a session, runs `agent` if the session is runnable, finalizes and closes.
pub fn run_episode<R: Locks + Entropy>(
    kernel: &ResidencyKernel<R>,
    task_id: &str,
    agent: &Agent,
) -> Result<Arc<EvaluationRun>, EpisodeError> {
    let open = OpenSession {
        kernel,
        id: kernel.start(task_id)?,
    };
    let session = kernel.session(&open.id)?;
    let run = match session.is_runnable() {
        true => Some(run_agent(
            agent,
            session.task().subject(),
            session.policy(),
        )?),
        false => None,
    };
    Ok(kernel.finalize(&open.id, run)?)
}

/// One episode of one task that belongs to no package.
pub fn run_one_task(
    task: Json,
    reward: Json,
    subject: Subject,
    options: Options,
    agent: &Agent,
) -> Result<Arc<EvaluationRun>, EpisodeError> {
    let catalog = Catalog::of_one_task(task, reward, subject)?;
    let kernel = ResidencyKernel::<Real>::new(&catalog, options)?;
    run_episode(&kernel, &kernel.list_tasks()?[0], agent)
}

/// What became of one task of a split.
#[derive(Debug)]
pub struct TaskOutcome {
    /// The task's id.
    pub task_id: String,
    /// Its episode.
    pub episode: Result<Arc<EvaluationRun>, EpisodeError>,
    /// Its bundle, if the episode has artifacts.
    pub bundle: Option<Result<Published, PublishError>>,
}

/// A split's tasks, and the one kernel that serves them all.
pub struct SplitRun<R: Locks + Entropy = Real> {
    split: Catalog,
    kernel: ResidencyKernel<R>,
}

impl<R: Locks + Entropy> SplitRun<R> {
    /// Builds the kernel. Nothing runs yet.
    pub fn new(split: Catalog, options: Options) -> Result<Self, Refusal> {
        Ok(Self {
            kernel: ResidencyKernel::new(&split, options)?,
            split,
        })
    }

    /// The kernel.
    pub fn kernel(&self) -> &ResidencyKernel<R> {
        &self.kernel
    }

    /// Runs and publishes the tasks in the order of their ids, one for each item
    /// that is taken. A task that fails does not stop the rest.
    pub fn outcomes<'a, C: Clock + Entropy, D: Disk>(
        &'a self,
        agent: &'a Agent,
        publisher: &'a Publisher<C, D>,
    ) -> impl ExactSizeIterator<Item = TaskOutcome> + 'a {
        self.split.tasks().map(|task| {
            let episode = self.attempt(task.id(), agent);
            let with_artifacts = episode
                .as_ref()
                .ok()
                .filter(|episode| episode.artifacts.is_some());
            let bundle = with_artifacts.map(|episode| publisher.publish(episode));
            TaskOutcome {
                task_id: task.id().to_owned(),
                episode,
                bundle,
            }
        })
    }

    fn attempt(&self, task_id: &str, agent: &Agent) -> Result<Arc<EvaluationRun>, EpisodeError> {
        run_episode(&self.kernel, task_id, agent)
    }
}
