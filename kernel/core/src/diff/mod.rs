//! Unified diffs, as `diff -u` and `git diff` write them.
//!
//! Invariant: a diff applies exactly and wholly, or not at all. There is no
//! fuzz and no search for an offset, and the result is what the diff means.
//! The work grows with the diff and the files that it touches, not the tree.

mod hunk;
mod names;
mod parse;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use crate::glob::{Glob, any_matches};
use crate::package::{Body, Subject, TreeFile};
use crate::text::{folders_above, normalize_newlines};
use parse::{Action, Section};

/// The most text that one diff may produce, over all the files that it writes.
const MAX_PATCHED_BYTES: usize = 256 << 20;

/// Why a diff does not apply. Lines are the diff's own, from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum DiffError {
    #[error("it changes no file")]
    NoSection,
    #[error("line {line}: expected {expected}")]
    Malformed { line: usize, expected: &'static str },
    #[error("line {line} does not match `{path}`, which has {found:?} there")]
    Stale {
        line: usize,
        path: String,
        found: String,
    },
    #[error("line {line} is past the end of `{path}`, or overlaps an earlier hunk")]
    Misplaced { line: usize, path: String },
    #[error("`{0}` is missing or binary")]
    NoSource(String),
    #[error("`{0}` is created, but exists")]
    Exists(String),
    #[error("`{0}` is changed twice")]
    ChangedTwice(String),
    #[error("`{0}` is deleted, but lines of it are left")]
    LinesLeft(String),
    #[error("`{0}` would be both a file and a folder")]
    FileAndFolder(String),
    #[error("it produces more than {} MiB", MAX_PATCHED_BYTES >> 20)]
    TooLarge,
}

#[derive(Clone, Debug)]
struct Written {
    body: Body,
    executable: bool,
}

/// A subject with a diff applied.
#[derive(Clone, Debug)]
pub struct PatchedTree<'a> {
    base: &'a Subject,
    /// `None` is a deletion.
    changes: BTreeMap<String, Option<Written>>,
}

/// Applies `diff` to `subject`, in memory.
pub fn apply<'a>(diff: &str, subject: &'a Subject) -> Result<PatchedTree<'a>, DiffError> {
    let diff = diff.strip_prefix('\u{feff}').unwrap_or(diff);
    let normalized = || PatchedTree::new(subject, &normalize_newlines(diff));
    let header = diff
        .split('\n')
        .find(|line| line.starts_with("diff ") || line.starts_with("--- "));
    if header.is_some_and(|line| line.ends_with('\r')) {
        return normalized();
    }
    match PatchedTree::new(subject, diff) {
        Err(_) if diff.contains('\r') => normalized(),
        as_written => as_written,
    }
}

impl<'a> PatchedTree<'a> {
    /// Every section reads the original files, so a copy of a file that the
    /// diff also changes, or a swap of two names, means what git means by it.
    fn new(base: &'a Subject, diff: &str) -> Result<Self, DiffError> {
        let sections = parse::sections(diff)?;
        let mut vacated = BTreeSet::new();
        for section in &sections {
            if let Action::Rename(from) = &section.action
                && !vacated.insert(from)
            {
                return Err(DiffError::ChangedTwice(from.clone()));
            }
        }
        let mut tree = Self {
            base,
            changes: BTreeMap::new(),
        };
        let mut room = MAX_PATCHED_BYTES;
        for Section {
            path,
            action,
            hunks,
        } in &sections
        {
            let source = match action {
                Action::Create => None,
                Action::Change | Action::Delete => Some(path),
                Action::Rename(from) | Action::Copy(from) => Some(from),
            };
            let in_place = matches!(action, Action::Change | Action::Delete);
            if tree.changes.contains_key(path) || (in_place && vacated.contains(path)) {
                return Err(DiffError::ChangedTwice(path.clone()));
            }
            if !in_place && base.content().contains_key(path) && !vacated.contains(path) {
                return Err(DiffError::Exists(path.clone()));
            }
            let old = source.map_or(Ok(""), |source| {
                base.content()
                    .get(source)
                    .and_then(Body::text)
                    .ok_or_else(|| DiffError::NoSource(source.clone()))
            })?;
            let new = hunk::patch(path, old, hunks)?;
            room = room
                .checked_sub(new.len().max(old.len()))
                .ok_or(DiffError::TooLarge)?;
            let executable = source.is_some_and(|source| base.is_executable(source));
            let written = match action {
                Action::Delete if new.is_empty() => None,
                Action::Delete => return Err(DiffError::LinesLeft(path.clone())),
                _ => Some(Written {
                    body: Body::Text(new.into()),
                    executable,
                }),
            };
            tree.changes.insert(path.clone(), written);
        }
        for path in vacated {
            tree.changes.entry(path.clone()).or_insert(None);
        }
        tree.checked()
    }

    /// Requires no written file to have a file above it or below it.
    fn checked(self) -> Result<Self, DiffError> {
        for (path, _) in self.changes.iter().filter(|(_, written)| written.is_some()) {
            let inside = format!("{path}/");
            let mut below = (self
                .base
                .content()
                .range::<str, _>((Bound::Included(&*inside), Bound::Unbounded)))
            .map(|(other, _)| other)
            .take_while(|other| other.starts_with(&inside));
            let above = folders_above(path).find(|above| self.get(above).is_some());
            if let Some(both) =
                above.or_else(|| below.any(|other| self.get(other).is_some()).then_some(path))
            {
                return Err(DiffError::FileAndFolder(both.to_owned()));
            }
        }
        Ok(self)
    }

    /// The file at `path`.
    pub fn get(&self, path: &str) -> Option<&Body> {
        match self.changes.get(path) {
            Some(change) => change.as_ref().map(|written| &written.body),
            None => self.base.content().get(path),
        }
    }

    /// Every file. Those that were there, or were moved or copied, keep their sealed mode.
    pub fn files(&self) -> impl Iterator<Item = TreeFile<'_>> {
        let written = self.changes.iter().filter_map(|(path, written)| {
            written
                .as_ref()
                .map(|Written { body, executable }| TreeFile {
                    path,
                    body,
                    executable: *executable,
                })
        });
        self.base
            .files()
            .filter(|file| !self.changes.contains_key(file.path))
            .chain(written)
    }

    /// This tree with every `protected` path as it was before the diff.
    pub(crate) fn sparing(&self, protected: &[Glob]) -> Result<Self, DiffError> {
        let mut spared = self.clone();
        spared
            .changes
            .retain(|path, _| !any_matches(protected, path));
        spared.checked()
    }
}
