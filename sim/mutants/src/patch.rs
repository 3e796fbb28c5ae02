//! An edit fitted to the source: which bytes change, and whether the shared build can hold it.

use std::ops::Range;
use std::path::PathBuf;

#[derive(Clone, Debug, Hash)]
pub(crate) struct Patch {
    pub file: PathBuf,
    pub range: Range<usize>,
    /// In Rust, one line, in which `fragment::OLD` stands for the bytes replaced.
    pub text: String,
    pub ride: Ride,
}

/// How a patch goes into the shared build.
#[derive(Clone, Debug, Hash)]
pub(crate) enum Ride {
    /// It is chosen at run time, in the block whose content is `host`.
    Switched { host: Range<usize> },
    /// It does nothing until a switched patch uses it, so it is always there.
    Inert { declares: Vec<Name> },
    /// It overrides a default method, and falls back on the default at run time.
    Override(Box<Override>),
    /// It cannot, for this reason.
    Never(&'static str),
}

/// A name that an inert patch brings.
#[derive(Clone, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Name {
    pub text: String,
    /// Whether code reaches it after a `.` or `::`.
    pub is_member: bool,
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Override {
    pub method: String,
    /// The method's signature, with parameters that have standard names.
    pub signature: String,
    /// The mutant's body, which first binds its own names to those.
    pub body: String,
    /// A call of the default body.
    pub fallback: String,
    /// What gives the default body a second name in its trait.
    pub support: Vec<Patch>,
}

impl Patch {
    pub fn declares(&self) -> &[Name] {
        match &self.ride {
            Ride::Inert { declares } => declares,
            _ => &[],
        }
    }

    /// Whether this replaces bytes on both sides of where `other` begins or ends.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.file == other.file
            && self.range.start < other.range.end
            && other.range.start < self.range.end
    }
}

pub(crate) fn covers(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
