//! Why a source check has no answer.

use std::path::PathBuf;
use std::{fmt, io};

/// Why a source check has no answer. A place is `file:line`.
#[derive(thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message explains it")]
pub enum SourceError {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("no folder at or above {} holds a Cargo.lock, so the workspace root is unknown", start.display())]
    NoWorkspace { start: PathBuf },
    #[error("{} is larger than the limit of {limit} bytes", path.display())]
    TooLarge { path: PathBuf, limit: u64 },
    #[error("{place}: {what} nest deeper than the limit of {limit}")]
    TooDeep {
        place: String,
        what: &'static str,
        limit: usize,
    },
    #[error("{place}: imports give this path more meanings than the limit of {limit}")]
    TooManyMeanings { place: String, limit: usize },
    #[error("{place}: not valid Rust: {reason}")]
    Syntax { place: String, reason: String },
    #[error("{place}: this brings in code from a file that was not read")]
    Inclusion { place: String },
    #[error("there is no {what} `{name}` in {searched}")]
    Absent {
        what: &'static str,
        name: String,
        searched: String,
    },
    #[error("`{name}` names several items, at {}; put a module or type in front", places.join(", "))]
    Ambiguous { name: String, places: Vec<String> },
    #[error("{place}: {what} is computed, where a literal is required")]
    Computed { place: String, what: String },
    #[error("{place}: the body of `{name}!` cannot be read, and may hide `{hidden}`")]
    OpaqueMacro {
        place: String,
        name: String,
        hidden: String,
    },
    #[error("{place}: the lock `{lock}` is handed on in a way that the check cannot follow")]
    LockEscapes { place: String, lock: String },
}

/// The same as `Display`, since laws `unwrap` these.
impl fmt::Debug for SourceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
