//! The checks that a bundle can fail before anything is executed.

use std::fmt::Display;

/// The checks that execute nothing, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    /// The manifest and the core documents can be read, and their versions are known.
    Readable,
    /// The files on disk are exactly those listed.
    Tree,
    /// The documents recompute to their ids, and name one another.
    Closure,
    /// The artifacts are those that the receipt seals.
    Artifacts,
    /// The saved evidence gives the stored receipt.
    Rebuild,
}

/// The first check that a bundle fails.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {detail}", check.name())]
pub struct Fault {
    /// The check.
    pub check: Check,
    /// What it found. Paths are relative to the bundle.
    pub detail: String,
}

impl Check {
    /// The name that reports use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Readable => "readable",
            Self::Tree => "tree",
            Self::Closure => "closure",
            Self::Artifacts => "artifacts",
            Self::Rebuild => "receipt",
        }
    }

    pub(super) fn fault(self, detail: impl Display) -> Fault {
        Fault {
            check: self,
            detail: detail.to_string(),
        }
    }

    pub(super) fn require(self, holds: bool, otherwise: impl Display) -> Result<(), Fault> {
        if holds {
            Ok(())
        } else {
            Err(self.fault(otherwise))
        }
    }

    pub(super) fn take<T>(self, result: Result<T, impl Display>) -> Result<T, Fault> {
        result.map_err(|error| self.fault(error))
    }
}
