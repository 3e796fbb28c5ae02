//! What a disk is asked to do, and how that can go wrong.

use std::fmt;
use std::path::Path;

/// The kinds of operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Opens an existing file, reads, lists or describes.
    Read,
    /// Creates a folder, or opens a file in a way that may create it.
    Create,
    /// Writes to a file, or sets its length.
    Write,
    /// Renames. The operation's path is the new name.
    Rename,
    /// Removes a file or a folder.
    Remove,
    /// Syncs a file, a folder or the filesystem.
    Sync,
}

/// One operation that is about to happen.
#[derive(Clone, Copy, Debug)]
pub struct Operation<'a> {
    /// What it does.
    pub action: Action,
    /// What it does that to. An open file goes by the path that it was opened at.
    pub path: &'a Path,
}

impl fmt::Display for Operation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.action {
            Action::Read => "reads",
            Action::Create => "creates",
            Action::Write => "writes",
            Action::Rename => "renames to",
            Action::Remove => "removes",
            Action::Sync => "syncs",
        };
        write!(f, "{verb} {}", self.path.display())
    }
}

/// What the search may do to a disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The power fails before a change or a sync. Every operation then fails until a restart.
    Crash,
    /// One change or sync fails. A failed sync may lose its writes for good.
    WriteError,
    /// One read fails.
    ReadError,
    /// A write stops half way, or a creation fails, and the disk stays full until it is given room.
    Full,
}

impl Fault {
    /// Every fault.
    pub const ALL: &[Self] = &[Self::Crash, Self::WriteError, Self::ReadError, Self::Full];

    pub(super) fn strikes(self, action: Action) -> bool {
        match self {
            Self::Crash | Self::WriteError => action != Action::Read,
            Self::ReadError => action == Action::Read,
            Self::Full => matches!(action, Action::Create | Action::Write),
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Crash => "the power fails",
            Self::WriteError | Self::ReadError => "an I/O error",
            Self::Full => "the disk fills up",
        }
    }
}
