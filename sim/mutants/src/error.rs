//! What can be wrong with a mutant, or with building one.

use std::io;
use std::path::{Path, PathBuf};

use racelaw_source::SourceError;

/// Why mutants cannot be read or built.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message explains it")]
pub enum Error {
    #[error("there are no mutants: {} has no .toml file under laws/mutants or mutants", root.display())]
    NoMutants { root: PathBuf },
    #[error("{place}: {fault}")]
    Format { place: String, fault: FormatError },
    #[error("{place}: mutant `{name}` does not fit the source: {misfit}")]
    Misfit {
        place: String,
        name: String,
        misfit: Box<Misfit>,
    },
    #[error("mutant `{name}` does not compile\n\n{errors}")]
    MutantBuild { name: String, errors: String },
    #[error("the workspace does not build, even with no mutant\n\n{errors}")]
    WorkspaceBuild { errors: String },
    #[error("cannot compile the macro that switches between mutants\n\n{errors}")]
    SwitchBuild { errors: String },
    #[error("{}: {cause}", path.display())]
    Manifest {
        path: PathBuf,
        cause: Box<toml::de::Error>,
    },
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("the build was interrupted")]
    Interrupted,
}

/// Why a mutant file is refused.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message explains it")]
pub enum FormatError {
    #[error("{0}")]
    Toml(String),
    #[error("a mutant file holds at most {0} bytes")]
    TooLarge(u64),
    #[error("a mutant file begins with `format = 1`")]
    NoVersion,
    #[error("this file has format {0}, and this racelaw reads only format 1")]
    OtherVersion(i64),
    #[error(
        "`{0}` is no name for a mutant: use at most 100 letters, digits, `-` and `_`, and start with a letter or digit"
    )]
    BadName(String),
    #[error("the name `{name}` is taken by the mutant at {first}")]
    Repeated { name: String, first: String },
    #[error("a mutant names the laws that must catch it, as in `laws = [\"B1\"]`")]
    NoLaws,
    #[error("`source` is missing: name the file or folder to edit, here or at the top of the file")]
    NoSource,
    #[error(
        "`laws`, `why`, `alone` and `also` belong to the mutant, not to one of its `also` tables"
    )]
    MisplacedKey,
    #[error(
        "the keys [{0}] make no edit: use `replace` and `with`; `insert` with `in`, `before` or `after`; \
         `in` and `body`; `add` with `to` or `beside`; or `remove`"
    )]
    NoEdit(String),
}

/// Why an edit cannot be made in the source as it is now.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message explains it")]
pub enum Misfit {
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error("{} is not a plain file of a member of this workspace", .0.display())]
    Foreign(PathBuf),
    #[error("`{0}` has a bracket or a quote that is not matched, or nests too deep")]
    Unbalanced(&'static str),
    #[error("the code to find is empty, or begins or ends with `...`")]
    Unanchored,
    #[error("`$old` has a meaning only in `with` and `body`")]
    StrayOld,
    #[error("there is no {what} `{name}` in {}", folder.display())]
    NoItem {
        what: &'static str,
        name: String,
        folder: PathBuf,
    },
    #[error("`{name}` names several items, at {}; put a module or type in front", places.join(", "))]
    SeveralItems { name: String, places: Vec<String> },
    #[error("`{code}` does not occur in {within}")]
    NoMatch { code: String, within: String },
    #[error("`{code}` occurs at {}; quote more of it, or choose with `nth`", places.join(", "))]
    SeveralMatches { code: String, places: Vec<String> },
    #[error("`nth` is {nth}, but `{code}` occurs {found} times, counted from 1")]
    NoSuchMatch {
        code: String,
        nth: usize,
        found: usize,
    },
    #[error("{} holds several files: name one in `source`, or an item in `beside`", .0.display())]
    SeveralFiles(PathBuf),
    #[error("{} is not Rust, so only `replace` and `with` apply to it", .0.display())]
    NotRust(PathBuf),
    #[error("`add` does not hold {expected}: {reason}")]
    BadAddition {
        expected: &'static str,
        reason: String,
    },
    #[error("`init` goes with one added field, and such a field needs it")]
    Init,
    #[error("two of its edits overlap at {0}")]
    Overlap(String),
    #[error("it changes nothing")]
    NoChange,
}

pub(crate) fn io_at(path: &Path) -> impl FnOnce(io::Error) -> Error + use<> {
    let path = path.to_owned();
    |cause| Error::Io { path, cause }
}

impl From<walkdir::Error> for Error {
    fn from(error: walkdir::Error) -> Self {
        Self::Io {
            path: error.path().unwrap_or(Path::new("")).to_owned(),
            cause: error.into(),
        }
    }
}
