//! The adapter: one split, one kernel, one output folder.
//!
//! Invariant: an adapter exists only once every task is known to be runnable and
//! the output folder writable. A submit is a claim under the table's lock, the
//! work under no lock, and a settlement under the lock again.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;

use episode_kernel::{EpisodeKernel, Json, Options, ResidencyKernel, RunnerProfile};
use racelaw_seams::{Clock, Disk, Entropy, Locks, Real};

use crate::session::{Duty, Grant};
use crate::store::Store;
use crate::submission::Candidate;
use crate::table::Table;
use crate::tool::require_tool;
use crate::{Brief, Call, Code, Handle, Job, Offer, Outcome, Pending, Refusal, Settings};
use crate::{SUBMISSION_VERSION, tool};

/// Locks, a clock and entropy: all that an adapter needs beside a disk.
pub trait Seams: Locks + Clock + Entropy {}

impl<R: Locks + Clock + Entropy> Seams for R {}

/// Takes submissions for one split of one package.
pub struct Adapter<R: Seams = Real, D: Disk = Real> {
    env_id: Arc<str>,
    split: String,
    briefs: Vec<Brief>,
    pub(crate) table: Table<R>,
    pub(crate) store: Store<R, D>,
}

/// How a call that was not refused comes by its outcome.
#[must_use = "it may hold the session's work"]
pub enum Turn<R: Seams, D: Disk> {
    /// It is this caller's to do.
    Work(Job<R, D>),
    /// An earlier call is working on it.
    Wait(Pending<R>),
    /// It is known.
    Answer(Outcome),
}

impl<R: Seams, D: Disk> Turn<R, D> {
    /// Works or waits on this thread.
    pub fn finish(self) -> Outcome {
        match self {
            Self::Work(job) => job.run(()),
            Self::Wait(pending) => pending.wait(),
            Self::Answer(outcome) => outcome,
        }
    }
}

fn require_runnable<R: Seams>(kernel: &ResidencyKernel<R>, task_id: &str) -> Result<(), Refusal> {
    kernel.close(&kernel.start(task_id)?)?;
    let signals = kernel.unanswerable_signals(task_id)?;
    if signals.is_empty() {
        return Ok(());
    }
    let signals = Json::array(signals);
    let message = format!("{task_id} requires {signals}, which no verifier answers");
    let refusal = Code::NoEvidence.because(message);
    Err(refusal.with("task_id", task_id).with("signals", signals))
}

impl<R: Seams, D: Disk> Adapter<R, D> {
    /// Admits every task of `offer`, and then prepares the output folder.
    pub fn admit(offer: Offer, settings: Settings, disk: D) -> Result<Arc<Self>, Refusal> {
        let options = Options {
            profile: RunnerProfile::Submission,
            ..settings.scoring.clone()
        };
        let kernel = ResidencyKernel::new(&offer.catalog, options)?;
        let env_id: Arc<str> = offer.env_id.into();
        let mut briefs = Vec::new();
        for task in offer.catalog.tasks() {
            require_runnable(&kernel, task.id())?;
            briefs.push(Brief::new(env_id.clone(), task.clone()));
        }
        let limit = settings.scoring.session_limit;
        Ok(Arc::new(Self {
            env_id,
            split: offer.split,
            briefs,
            table: Table::new(kernel, limit, settings.idle_timeout),
            store: Store::open(disk, &settings)?,
        }))
    }

    /// The id of the environment.
    pub fn env_id(&self) -> &str {
        &self.env_id
    }

    /// The name of the split.
    pub fn split(&self) -> &str {
        &self.split
    }

    /// The output folder, as an absolute path.
    pub fn output(&self) -> &Path {
        self.store.root()
    }

    /// The kernel, for its descriptions and refusals. Its sessions are the adapter's to score and close.
    pub fn kernel(&self) -> &ResidencyKernel<R> {
        &self.table.kernel
    }

    /// The versions, the tool, the operations and the tasks.
    pub fn describe(&self) -> Json {
        let kernel = self.kernel().describe();
        let copied = ["kernel_version", "substrate_profile", "operations", "tasks"];
        Json::object(copied.map(|key| (key, kernel[key].clone())))
            .with("ors_profile_version", "traaviis.ors-profile.v1")
            .with("env_id", self.env_id())
            .with("runner_profile", RunnerProfile::Submission.as_str())
            .with("submission_version", SUBMISSION_VERSION)
            .with("tools", Json::array([tool()]))
            .with("interactive", false)
    }

    /// The tasks of the split, sorted by id.
    pub fn briefs(&self) -> &[Brief] {
        &self.briefs
    }

    /// One task of the split.
    pub fn brief(&self, task_id: &str) -> Result<Brief, Refusal> {
        let task = self.kernel().entry(task_id)?;
        Ok(Brief::new(self.env_id.clone(), task.clone()))
    }

    /// Opens a session under a new id.
    pub fn open(&self, task_id: &str) -> Result<Handle, Refusal> {
        self.table.open(None, task_id)
    }

    /// Opens a session under the client's own name for it. Doing so again changes nothing.
    pub fn open_as(&self, alias: &str, task_id: &str) -> Result<Handle, Refusal> {
        self.table.open(Some(alias), task_id)
    }

    /// The task of a session. Like any call that names one, it restarts the idle clock.
    pub fn touch(&self, session: &Handle) -> Result<Brief, Refusal> {
        self.brief(&self.table.task_of(session)?)
    }

    /// Closes the sessions that have expired, and counts the rest.
    pub fn live_sessions(&self) -> usize {
        self.table.count()
    }

    /// Scores a submission on this thread, or gives the outcome of the call that this one repeats.
    pub fn submit(self: &Arc<Self>, session: &Handle, call: Call) -> Outcome {
        self.claim(session, call)?.1.finish()
    }

    /// The first half of [`submit`](Self::submit), which never waits for work. It also gives the call's id.
    pub fn claim(
        self: &Arc<Self>,
        session: &Handle,
        call: Call,
    ) -> Result<(String, Turn<R, D>), Refusal> {
        require_tool(call.tool)?;
        let candidate = Candidate::read(call.submission);
        let grant = self.table.claim(session, call.key, candidate)?;
        Ok((grant.call_id.clone(), self.turn(session, grant)))
    }

    /// Repeats a call by its id. It never scores, and is `None` for an id that is not this session's.
    pub fn resume(
        self: &Arc<Self>,
        session: &Handle,
        call_id: &str,
    ) -> Result<Option<Turn<R, D>>, Refusal> {
        let grant = self.table.resume(session, call_id)?;
        Ok(grant.map(|grant| self.turn(session, grant)))
    }

    fn turn(self: &Arc<Self>, session: &Handle, grant: Grant<R>) -> Turn<R, D> {
        match grant.duty {
            Duty::Work(work) => Turn::Work(Job {
                adapter: self.clone(),
                handle: session.clone(),
                kernel_id: grant.kernel_id,
                task_id: grant.task_id,
                work: Some(work),
            }),
            Duty::Wait(pending) => Turn::Wait(pending),
            Duty::Answer(outcome) => Turn::Answer(outcome),
        }
    }

    /// Closes a session, unless it is working. An unknown one counts as closed.
    pub fn close(&self, session: &Handle) -> Result<(), Refusal> {
        self.table.close(session, |busy| Err(busy.taken(session)))
    }

    /// Closes a session now, or else when its work ends.
    pub fn abandon(&self, session: &Handle) {
        let Ok(()) = self.table.close::<Infallible>(session, |busy| {
            busy.abandoned = true;
            Ok(())
        });
    }
}
