//! The kernel for one-shot attempts at a frozen file tree.
//!
//! Invariant: finalizing is a claim under the table's lock, the work under no
//! lock, and a release under the lock again. Admission holds no lock either.

use std::sync::Arc;

use racelaw_seams::{Entropy, Locks, Real};

use super::interface::description;
use super::table::Table;
use super::{EpisodeKernel, FinalizeError, Session, SessionId, SessionState};
use crate::SUBSTRATE_PROFILE;
use crate::json::Json;
use crate::package::{Catalog, Task};
use crate::plan::RunnerProfile;
use crate::refusal::Refusal;
use crate::scoring::{EvaluationRun, Platform, RunResult, Scorer, ScoringError};
use crate::verifiers::{Toolchain, Verifiers};

/// How many sessions may be open at once, unless [`Options`] says otherwise.
pub const DEFAULT_SESSION_LIMIT: usize = 4096;

/// How a kernel scores.
#[derive(Clone)]
pub struct Options {
    /// The label that receipts carry. It is never detected.
    pub platform: Platform,
    /// The toolchain that receipts carry. With none, it is what a task's test plan resolves to.
    pub toolchain: Option<Toolchain>,
    /// Where run results come from.
    pub profile: RunnerProfile,
    /// The most sessions that may be open at once, finalized ones included.
    pub session_limit: usize,
    /// The verifiers, and how they run tests.
    pub verifiers: Verifiers,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            platform: Platform::default(),
            toolchain: None,
            profile: RunnerProfile::Local,
            session_limit: DEFAULT_SESSION_LIMIT,
            verifiers: Verifiers::default(),
        }
    }
}

/// The kernel of the substrate `residency.repository.v1`.
pub struct ResidencyKernel<R: Locks + Entropy = Real> {
    catalog: Catalog,
    scorer: Scorer,
    table: Table<R>,
}

impl<R: Locks + Entropy> ResidencyKernel<R> {
    /// A kernel for the tasks of `catalog`. It is refused if they have tests
    /// that are to be confined, and this host cannot confine them.
    pub fn new(catalog: &Catalog, options: Options) -> Result<Self, Refusal> {
        let Options {
            platform,
            toolchain,
            profile,
            session_limit,
            verifiers,
        } = options;
        catalog
            .tasks()
            .try_for_each(|task| verifiers.require_confinement(task))?;
        let scorer = Scorer {
            platform,
            toolchain,
            profile,
            verifiers,
        };
        Ok(Self {
            catalog: catalog.clone(),
            scorer,
            table: Table::new(session_limit),
        })
    }

    /// A task, with its reward, snapshot and content.
    pub fn entry(&self, task_id: &str) -> Result<&Arc<Task>, Refusal> {
        self.catalog.task(task_id)
    }

    /// The required signals of a task that no verifier answers. Its sessions
    /// are runnable if there are none.
    pub fn unanswerable_signals(&self, task_id: &str) -> Result<Vec<&str>, Refusal> {
        let task = self.entry(task_id)?;
        Ok(self.scorer.unanswerable(task, self.scorer.admit(task)?))
    }

    /// An open session, as it is now.
    pub fn session(&self, session_id: &str) -> Result<Session, Refusal> {
        self.table.lookup(session_id)
    }

    /// The ids of the open sessions, sorted.
    pub fn open_sessions(&self) -> Vec<SessionId> {
        self.table.list(|ids| ids.cloned().collect())
    }

    /// The number of open sessions, for a caller that must not wait: it is
    /// `None` while another caller is in the table.
    pub fn try_session_count(&self) -> Option<usize> {
        self.table.try_count()
    }

    fn admit(&self, task_id: &str) -> Result<Session, Refusal> {
        let task = self.entry(task_id)?;
        let plan = self.scorer.admit(task)?;
        let runnable = self.scorer.unanswerable(task, plan).is_empty();
        let id = SessionId::random::<R>();
        Ok(Session {
            id,
            task: task.clone(),
            plan: plan.clone(),
            runnable,
            state: SessionState::Started,
            result: None,
        })
    }

    fn work(
        &self,
        session: &Session,
        run: Option<RunResult>,
    ) -> Result<Arc<EvaluationRun>, ScoringError> {
        self.scorer
            .score(&session.task, &session.plan, run)
            .map(Arc::new)
    }
}

impl<R: Locks + Entropy> EpisodeKernel for ResidencyKernel<R> {
    fn substrate_profile(&self) -> Option<&str> {
        Some(SUBSTRATE_PROFILE)
    }

    fn supported(&self) -> &[&'static str] {
        &["list_tasks", "start", "finalize", "close"]
    }

    fn describe(&self) -> Json {
        let tasks = Json::array(self.catalog.tasks().map(|task| task.id()));
        description(self)
            .with("tasks", tasks)
            .with("open_sessions", self.table.list(|ids| ids.len()))
    }

    fn list_tasks(&self) -> Result<Vec<String>, Refusal> {
        Ok(self
            .catalog
            .tasks()
            .map(|task| task.id().to_owned())
            .collect())
    }

    fn start(&self, task_id: &str) -> Result<SessionId, Refusal> {
        let session = self.admit(task_id)?;
        let id = session.id.clone();
        self.table.register(session)?;
        Ok(id)
    }

    fn finalize(
        &self,
        session_id: &str,
        run: Option<RunResult>,
    ) -> Result<Arc<EvaluationRun>, FinalizeError> {
        let mut claim = self.table.claim(session_id, run.is_some())?;
        let scored = self.work(&claim.session, run)?;
        claim.result = Some(scored.clone());
        Ok(scored)
    }

    fn close(&self, session_id: &str) -> Result<bool, Refusal> {
        Ok(self.table.close(session_id)?.is_some())
    }
}
