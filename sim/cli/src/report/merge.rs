//! Joining the runs of shards.
//!
//! Invariant: the result stands for one whole run. Every shard is there once, all
//! ran the same code in the same way, and every law has a verdict.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::PathBuf;

use racelaw_protocol::LawId;

use super::{Law, Report, Shard};

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("{0} was not run with --shard")]
    NotAShard(PathBuf),
    #[error("{one} and {other} differ in their {what}, so they are not shards of one run")]
    Differ {
        one: PathBuf,
        other: PathBuf,
        what: &'static str,
    },
    #[error("{one} and {other} are both shard {index}")]
    Doubled {
        one: PathBuf,
        other: PathBuf,
        index: u32,
    },
    #[error("shard {index}/{count} is missing")]
    Missing { index: u32, count: u32 },
    #[error("no shard has a verdict for {0}")]
    Unjudged(LawId),
}

/// Joins at least one run, each with the file that it came from.
pub fn merge(runs: Vec<(PathBuf, Report)>) -> Result<Report, MergeError> {
    let mut shards = BTreeMap::<u32, (PathBuf, Shard, Report)>::new();
    for (file, mut run) in runs {
        let shard = run
            .shard
            .take()
            .ok_or_else(|| MergeError::NotAShard(file.clone()))?;
        if let Some((one, first, first_run)) = shards.values().next()
            && let Some(what) = difference((first, first_run), (&shard, &run))
        {
            return Err(MergeError::Differ {
                one: one.clone(),
                other: file,
                what,
            });
        }
        let index = shard.index;
        if let Some((one, ..)) = shards.insert(index, (file.clone(), shard, run)) {
            return Err(MergeError::Doubled {
                one,
                other: file,
                index,
            });
        }
    }
    let Shard {
        count,
        laws: expected,
        ..
    } = shards.values().next().expect("one is given").1.clone();
    if let Some(index) = (1..=count).find(|index| !shards.contains_key(index)) {
        return Err(MergeError::Missing { index, count });
    }
    let whole = join(shards.into_values().map(|(_, _, run)| run));
    let judged = |id: &LawId| whole.laws.binary_search_by(|law| law.id.cmp(id)).is_ok();
    match expected.into_iter().find(|id| !judged(id)) {
        Some(id) => Err(MergeError::Unjudged(id)),
        None => Ok(whole),
    }
}

fn difference(one: (&Shard, &Report), other: (&Shard, &Report)) -> Option<&'static str> {
    let ((shard, run), (other_shard, other_run)) = (one, other);
    let checks = [
        (run.commit != other_run.commit, "commit"),
        (shard.count != other_shard.count, "number of shards"),
        (
            run.selection != other_run.selection,
            "filters, backend, mutant, --schedules, --release or --features",
        ),
        (shard.source != other_shard.source, "source files"),
        (shard.laws != other_shard.laws, "list of laws"),
        (
            run.soak.is_empty() != other_run.soak.is_empty(),
            "use of --time",
        ),
        // Each shard of a soak draws seeds of its own.
        (run.soak.is_empty() && run.seed != other_run.seed, "seed"),
    ];
    checks
        .into_iter()
        .find_map(|(differs, what)| differs.then_some(what))
}

fn join(mut runs: impl Iterator<Item = Report>) -> Report {
    let mut whole = runs.next().expect("one is given");
    let mut laws: BTreeMap<LawId, Law> = whole
        .laws
        .drain(..)
        .map(|law| (law.id.clone(), law))
        .collect();
    for run in runs {
        whole.soak.extend(run.soak);
        whole.interrupted |= run.interrupted;
        whole.deny.skips |= run.deny.skips;
        whole.deny.stale |= run.deny.stale;
        whole.millis = whole.millis.max(run.millis);
        for law in run.laws {
            match laws.entry(law.id.clone()) {
                Entry::Vacant(place) => drop(place.insert(law)),
                // A law whose id has a problem has a verdict and no parts.
                Entry::Occupied(mut known)
                    if law.parts.is_empty() || known.get().parts.is_empty() =>
                {
                    if law.verdict > known.get().verdict {
                        known.insert(law);
                    }
                }
                Entry::Occupied(mut known) => known.get_mut().absorb(law.parts),
            }
        }
    }
    Report {
        laws: laws.into_values().collect(),
        ..whole
    }
}
