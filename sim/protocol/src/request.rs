//! What a worker is asked to do.

use std::fmt;

use nanoserde::{DeBin, SerBin};

use crate::LawId;

/// The seed of a run that names none. It is fixed, so that a gate does not flake.
pub const DEFAULT_SEED: u64 = 0;

/// The one job of a worker process.
#[derive(Clone, Debug, SerBin, DeBin)]
pub enum Request {
    /// Describe the suite's laws.
    List,
    /// Run one part of one law.
    Run(RunPart),
}

/// How to run one part.
#[derive(Clone, Debug, SerBin, DeBin)]
pub struct RunPart {
    /// The law.
    pub id: LawId,
    /// The part's name, if it has one.
    pub part: Option<String>,
    /// Who schedules it.
    pub backend: Backend,
    /// The seed of the search.
    pub seed: u64,
    /// A budget that replaces the part's own.
    pub schedules: Option<u64>,
    /// Seconds for one run of the body, which replace the part's own.
    pub timeout: Option<u64>,
    /// The threads that the search may use.
    pub jobs: usize,
    /// Whether to search or to replay.
    pub mode: Mode,
}

/// Whether to search or to replay.
#[derive(Clone, Debug, SerBin, DeBin)]
pub enum Mode {
    /// Look for a failure.
    Search {
        /// Saved schedules to try first.
        regressions: Vec<String>,
    },
    /// Run one schedule.
    Replay {
        /// The schedule.
        schedule: String,
        /// The step at which to trap into a debugger.
        break_at: Option<u32>,
    },
    /// Look for a failure, only to learn whether there is one. It is not shrunk.
    Detect,
}

/// Who schedules a law's tasks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, SerBin, DeBin)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
pub enum Backend {
    /// racelaw's engine.
    #[default]
    Sim,
    /// The `shuttle` crate.
    Shuttle,
    /// The `loom` crate.
    Loom,
    /// The operating system.
    Threads,
}

impl Backend {
    /// Every backend.
    pub const ALL: [Self; 4] = [Self::Sim, Self::Shuttle, Self::Loom, Self::Threads];

    /// Its name on the command line, which is also the feature that it needs.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sim => "sim",
            Self::Shuttle => "shuttle",
            Self::Loom => "loom",
            Self::Threads => "threads",
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
