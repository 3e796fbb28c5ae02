//! Every reason to end with status 2.

use std::io;
use std::path::{Path, PathBuf};

use racelaw_protocol::{LawId, RegressionsError, UnknownPart, WorkerError};

use crate::report::{FORMAT, MergeError};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error("cannot {action} {path}: {source}")]
    Io {
        action: &'static str,
        path: PathBuf,
        source: io::Error,
    },
    #[error("{0}")]
    Workspace(String),
    #[error("no test target of this workspace calls racelaw::main!; `init` adds one")]
    NoSuites,
    #[error("the workspace's suites hold no laws")]
    NoLaws,
    /// What the compiler said.
    #[error("the suites do not build\n\n{0}")]
    Build(String),
    #[error("the suite {suite} cannot be used: {source}")]
    Suite { suite: String, source: WorkerError },
    #[error(transparent)]
    Worker(#[from] WorkerError),
    #[error("no law matches `{}`; `list` shows them all", .0.escape_debug())]
    NoMatch(String),
    #[error("no mutant matches `{}`; `mutants --check` shows them all", .0.escape_debug())]
    NoMutant(String),
    #[error(transparent)]
    Mutants(#[from] racelaw_mutants::Error),
    #[error("the run was interrupted")]
    Interrupted,
    #[error(transparent)]
    UnknownPart(#[from] UnknownPart),
    #[error("{id}: {reason}")]
    Diverged { id: LawId, reason: String },
    #[error(transparent)]
    Regressions(#[from] RegressionsError),
    #[error("{path} is not a whole racelaw report: {source}")]
    DamagedReport {
        path: PathBuf,
        source: serde_json::Error,
    },
    #[error("{path} has format {found}, and this racelaw reads format {FORMAT}")]
    ReportFormat { path: PathBuf, found: u64 },
    #[error("{path} is larger than the {limit} MiB that a report may take")]
    HugeReport { path: PathBuf, limit: u64 },
    #[error(transparent)]
    Merge(#[from] MergeError),
    #[error("choose a package with --package; there are: {0}")]
    WhichPackage(String),
    #[error("{0} already exists, so nothing was changed")]
    Exists(String),
}

impl Error {
    /// Wraps the error of an `action` on `path`.
    pub fn io(action: &'static str, path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        let path = path.as_ref().to_owned();
        move |source| Self::Io {
            action,
            path,
            source,
        }
    }
}
