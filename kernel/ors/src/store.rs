//! Publishing, with one sync for all the bundles that are ready together.
//!
//! Invariant: a bundle is committed only by a sync that starts after it is
//! written, and only if no sync has failed since its first byte: a filesystem
//! reports a lost write once, to whoever syncs next. No lock is held on the disk.

use std::collections::BTreeMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use episode_kernel::{EvaluationRun, PublishError, Publisher, Staged};
use racelaw_seams::{Disk, Lock, Monitor};

use crate::{Code, Refusal, Seams, Settings};

type Committed = Result<(), PublishError>;

pub(crate) struct Store<R: Seams, D: Disk> {
    publisher: Publisher<R, D>,
    queue: R::Monitor<Queue<D>>,
}

/// A bundle that is written, and not yet durable.
pub(crate) struct Written<D: Disk> {
    staged: Staged<D>,
    failed_syncs_before: u64,
}

struct Queue<D: Disk> {
    tickets: u64,
    waiting: Vec<(u64, Written<D>)>,
    committing: bool,
    committed: BTreeMap<u64, Committed>,
    failed_syncs: u64,
}

fn sync_in_doubt(why: &str) -> Committed {
    Err(PublishError::Sync(Arc::new(io::Error::other(why))))
}

impl<R: Seams, D: Disk> Store<R, D> {
    /// Creates the output folder, proves it writable, and clears what dead owners left.
    pub fn open(disk: D, settings: &Settings) -> Result<Self, Refusal> {
        if settings.output.as_os_str().is_empty() {
            return Err(
                Code::OutputRequired.because("name a folder for the episodes with --output")
            );
        }
        let prepare = || -> io::Result<Publisher<R, D>> {
            let publisher = Publisher::create(disk, &settings.output)?.owned_by(&settings.owner);
            publisher.probe()?;
            publisher.remove_abandoned(settings.is_alive)?;
            Ok(publisher)
        };
        let publisher = prepare().map_err(|error| {
            let output = settings.output.display();
            Code::OutputUnwritable.because(format_args!("{output} cannot be written: {error}"))
        })?;
        let queue = Queue {
            tickets: 0,
            waiting: Vec::new(),
            committing: false,
            committed: BTreeMap::new(),
            failed_syncs: 0,
        };
        Ok(Self {
            publisher,
            queue: R::monitor("commits", queue),
        })
    }

    pub fn root(&self) -> &Path {
        self.publisher.root()
    }

    pub fn write(&self, episode: &EvaluationRun) -> Result<Written<D>, PublishError> {
        let failed_syncs_before = self.queue.lock().failed_syncs;
        Ok(Written {
            staged: self.publisher.stage(episode)?,
            failed_syncs_before,
        })
    }

    /// Whoever finds the disk free commits for everyone who is waiting.
    pub fn commit(&self, written: Written<D>) -> Committed {
        let mut queue = self.queue.lock();
        queue.tickets += 1;
        let ticket = queue.tickets;
        queue.waiting.push((ticket, written));
        loop {
            if let Some(committed) = queue.committed.remove(&ticket) {
                return committed;
            }
            if queue.committing {
                queue = self.queue.wait(queue);
                continue;
            }
            queue.committing = true;
            let (batch, failed_syncs) = (std::mem::take(&mut queue.waiting), queue.failed_syncs);
            drop(queue);
            let (results, sync_failed) = self.commit_batch(batch, failed_syncs);
            queue = self.queue.lock();
            queue.committing = false;
            queue.failed_syncs += u64::from(sync_failed);
            queue.committed.extend(results);
            self.queue.notify_all();
        }
    }

    /// Each ticket's result, and whether a sync failed.
    fn commit_batch(
        &self,
        batch: Vec<(u64, Written<D>)>,
        failed_syncs: u64,
    ) -> (Vec<(u64, Committed)>, bool) {
        let (mut results, mut tickets, mut sound) = (Vec::new(), Vec::new(), Vec::new());
        for (ticket, written) in batch {
            if written.failed_syncs_before == failed_syncs {
                tickets.push(ticket);
                sound.push(written.staged);
            } else {
                results.push((ticket, sync_in_doubt("a sync failed while it was written")));
            }
        }
        // A panic must not strand those who wait for this batch.
        let committed = match catch_unwind(AssertUnwindSafe(|| self.publisher.commit(sound))) {
            Ok(published) => published.into_iter().map(|one| one.map(drop)).collect(),
            Err(_) => vec![sync_in_doubt("the disk panicked"); tickets.len()],
        };
        let sync_failed = (committed.iter()).any(|one| matches!(one, Err(PublishError::Sync(_))));
        results.extend(tickets.into_iter().zip(committed));
        (results, sync_failed)
    }
}
