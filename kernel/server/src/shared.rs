//! What all connections share, and the running of jobs.
//!
//! Invariant: a job belongs to the server from the moment of its claim. No
//! client can stop it, and it never runs on a thread that answers requests.

use std::io::{self, Write};
use std::sync::Arc;

use axum::extract::State;
use episode_ors::{Adapter, Code, Job, Outcome, Refusal, Seams, Turn};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use racelaw_seams::Disk;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::Limits;
use crate::envelope::Share;

pub(crate) struct Shared<R: Seams, D: Disk> {
    pub adapter: Arc<Adapter<R, D>>,
    pub site: Arc<Site>,
}

pub(crate) type Served<R, D> = State<Arc<Shared<R, D>>>;

pub(crate) struct Site {
    pub limits: Limits,
    pub on_loopback: bool,
    /// A permit for each byte of body that may be held.
    pub memory: Arc<Semaphore>,
    pub stopping: CancellationToken,
    /// The connections and the jobs.
    pub in_flight: TaskTracker,
    workers: Arc<Semaphore>,
}

pub(crate) fn permits(count: usize) -> Arc<Semaphore> {
    Arc::new(Semaphore::new(count.min(Semaphore::MAX_PERMITS)))
}

pub(crate) fn stopping() -> Refusal {
    Code::Overloaded.because("the server is stopping")
}

/// A log that cannot be written must not fail a call.
pub(crate) fn log(line: std::fmt::Arguments<'_>) {
    let _ = writeln!(io::stderr(), "{line}");
}

impl Site {
    pub fn new(limits: Limits, on_loopback: bool) -> Self {
        Self {
            on_loopback,
            memory: permits(limits.held_bytes),
            workers: permits(limits.workers.get()),
            stopping: CancellationToken::new(),
            in_flight: TaskTracker::new(),
            limits,
        }
    }

    /// Starts the turn's work, if it has any. Dropping the future only gives up its outcome.
    pub fn take<R: Seams, D: Disk>(
        &self,
        turn: Turn<R, D>,
        share: Share,
    ) -> BoxFuture<'static, Outcome> {
        match turn {
            Turn::Answer(outcome) => std::future::ready(outcome).boxed(),
            Turn::Wait(pending) => pending.boxed(),
            Turn::Work(job) => {
                let work = self.in_flight.spawn(work(job, self.workers.clone(), share));
                work.map(|ended| ended.unwrap_or_else(|_| Err(stopping())))
                    .boxed()
            }
        }
    }
}

async fn work<R: Seams, D: Disk>(job: Job<R, D>, workers: Arc<Semaphore>, share: Share) -> Outcome {
    let worker = workers.acquire_owned().await.map_err(|_| stopping())?;
    let run = move || {
        let outcome = job.run(worker);
        drop(share);
        if let Err(refusal) = &outcome
            && let Some(cause) = refusal.cause()
        {
            log(format_args!("{}: {cause}", refusal.code()));
        }
        outcome
    };
    let ended = tokio::task::spawn_blocking(run).await;
    ended.map_err(|_| stopping())?
}
