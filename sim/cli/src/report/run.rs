//! A whole run, and its gate.
//!
//! Invariant: the gate's verdict is worked out from the laws each time, and never
//! taken from a file.

use std::collections::BTreeSet;
use std::fmt;

use racelaw_protocol::{Backend, LawId, Verdict};
use serde::{Deserialize, Serialize};

use super::Law;
use super::compare::Change;
use super::wording::{amount, one_line};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub seed: u64,
    pub commit: Option<String>,
    /// The workspace's folder within its repository.
    #[serde(default)]
    pub folder: String,
    #[serde(flatten)]
    pub selection: Selection,
    #[serde(default)]
    pub deny: Deny,
    pub shard: Option<Shard>,
    /// The seeds of a soak: one range for each shard.
    #[serde(default)]
    pub soak: Vec<Seeds>,
    #[serde(default)]
    pub interrupted: bool,
    /// Saved failures whose law or part is gone.
    #[serde(default)]
    pub orphans: Vec<String>,
    /// What differs from an older run, if one was given.
    pub changes: Option<Vec<Change>>,
    #[serde(default)]
    pub millis: u64,
    pub laws: Vec<Law>,
}

/// What was run, and against what. Shards must agree on it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    pub filters: Vec<String>,
    pub backend: Backend,
    pub mutant: Option<String>,
    /// The value of `--schedules`.
    pub budget: Option<u64>,
    pub release: bool,
    pub features: BTreeSet<String>,
}

/// What fails the gate, besides a law that fails.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Deny {
    pub skips: bool,
    pub stale: bool,
    pub losses: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shard {
    /// From 1 to `count`.
    pub index: u32,
    pub count: u32,
    /// The laws of all shards together.
    pub laws: Vec<LawId>,
    /// A digest of the source, which shows edits that no commit does.
    pub source: Option<String>,
}

/// Consecutive seeds.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Seeds {
    pub first: u64,
    pub count: u64,
}

impl fmt::Display for Seeds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.count {
            0 | 1 => write!(f, "seed {}", self.first),
            count => write!(
                f,
                "seeds {} to {}",
                self.first,
                self.first.wrapping_add(count - 1)
            ),
        }
    }
}

impl Report {
    pub fn count(&self, counted: impl Fn(Verdict) -> bool) -> u64 {
        self.laws.iter().filter(|law| counted(law.verdict)).count() as u64
    }

    /// The last line of a run.
    pub fn summary(&self) -> String {
        let (passed, failed) = (self.count(Verdict::holds), self.count(Verdict::fails));
        let skipped = self.count(|verdict| verdict == Verdict::Skipped);
        format!("{passed} passed, {failed} failed, {skipped} skipped")
    }

    pub fn passes(&self) -> bool {
        self.count(Verdict::fails) == 0 && self.denials().is_empty()
    }

    /// Why the gate fails, other than for a law that fails.
    pub fn denials(&self) -> Vec<String> {
        let skips = self.count(|verdict| verdict == Verdict::Skipped);
        let losses = self
            .changes
            .iter()
            .flatten()
            .filter(|change| change.kind.is_loss())
            .count();
        let denied = [
            (self.deny.skips, "--deny-skips", skips, "skipped law"),
            (
                self.deny.stale,
                "--deny-stale",
                self.stale().len() as u64,
                "stale regression",
            ),
            (
                self.deny.losses,
                "--deny-losses",
                losses as u64,
                "weakening change",
            ),
        ];
        let denied = denied
            .into_iter()
            .filter(|&(denied, _, count, _)| denied && count > 0);
        denied
            .map(|(_, flag, count, what)| format!("{flag} refuses {}", amount(count, what)))
            .collect()
    }

    /// One line for each saved failure that no longer fits the code.
    pub fn stale(&self) -> Vec<String> {
        let orphans = self
            .orphans
            .iter()
            .map(|entry| format!("{entry}: its law or part is gone"));
        let stale = self.laws.iter().flat_map(Law::stale).chain(orphans);
        stale.map(|line| one_line(&line)).collect()
    }

    /// How the run was made, as short phrases.
    pub fn circumstances(&self) -> Vec<String> {
        let Selection {
            filters,
            backend,
            mutant,
            budget,
            ..
        } = &self.selection;
        let mut phrases: Vec<_> = self.soak.iter().map(Seeds::to_string).collect();
        if phrases.is_empty() {
            phrases.push(format!("seed {}", self.seed));
        }
        let commit = self
            .commit
            .as_deref()
            .map(|commit| commit.get(..10).unwrap_or(commit));
        let others = [
            commit.map(|commit| format!("commit {commit}")),
            (!filters.is_empty()).then(|| format!("only {}", filters.join(", "))),
            (*backend != Backend::Sim).then(|| format!("backend {backend}")),
            mutant.as_ref().map(|mutant| format!("mutant {mutant}")),
            budget.map(|budget| format!("at most {}", amount(budget, "schedule"))),
            self.shard
                .as_ref()
                .map(|shard| format!("shard {}/{}", shard.index, shard.count)),
            self.interrupted.then(|| "interrupted".to_owned()),
        ];
        phrases.extend(others.into_iter().flatten());
        phrases
    }
}
