//! Reading a folder through the disk seam.
//!
//! Invariant: no link is followed and nothing but a regular file is opened, so
//! a tree can neither lead out of its root nor block its reader.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use racelaw_seams::{Disk, EntryKind};

use crate::json::{Json, JsonError, Syntax};
use crate::text::folders_above;

/// The largest file, and the largest subject, that is read into memory.
pub(crate) const MAX_TREE_BYTES: u64 = 1 << 30;

/// Why a file or folder cannot be used. Paths are relative to the tree's root.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum TreeError {
    #[error("`{path}` cannot be read: {error}")]
    Io { path: String, error: io::Error },
    #[error("`{path}` is a link, or else not a plain file or folder")]
    NotPlain { path: String },
    #[error("`{path}` is past the limit of {} MiB", MAX_TREE_BYTES >> 20)]
    TooLarge { path: String },
    #[error("`{path}` is not JSON: {error}")]
    NotJson { path: String, error: JsonError },
}

fn failed_at(path: &str) -> impl FnOnce(io::Error) -> TreeError {
    move |error| TreeError::Io {
        path: if path.is_empty() { "." } else { path }.to_owned(),
        error,
    }
}

/// A file's bytes, and whether it may be run.
pub(crate) struct Loaded {
    pub bytes: Vec<u8>,
    pub executable: bool,
}

pub(crate) struct Tree<'a, D> {
    pub disk: &'a D,
    pub root: &'a Path,
}

impl<D: Disk> Tree<'_, D> {
    /// Everything under `folder` but folders, by its path from there. A name
    /// that is not UTF-8 counts as a special file.
    pub fn entries(&self, folder: &str) -> Result<BTreeMap<String, EntryKind>, TreeError> {
        let top = self.root.join(folder);
        let (mut found, mut pending) = (BTreeMap::new(), vec![String::new()]);
        while let Some(prefix) = pending.pop() {
            for (name, kind) in self
                .disk
                .list(&top.join(&prefix))
                .map_err(failed_at(&prefix))?
            {
                let path = format!("{prefix}{}", name.display());
                match kind {
                    _ if name.to_str().is_none() => drop(found.insert(path, EntryKind::Special)),
                    EntryKind::Dir => pending.push(path + "/"),
                    _ => drop(found.insert(path, kind)),
                }
            }
        }
        Ok(found)
    }

    /// Requires `folder` to be a folder, and no link to one.
    pub fn require_folder(&self, folder: &str) -> Result<(), TreeError> {
        for path in folders_above(folder).chain([folder]) {
            if self
                .disk
                .metadata(&self.root.join(path))
                .map_err(failed_at(path))?
                .kind
                != EntryKind::Dir
            {
                return Err(TreeError::NotPlain {
                    path: path.to_owned(),
                });
            }
        }
        Ok(())
    }

    /// Reads a file whose folders are known to be no links, taking its size out of `room`.
    pub fn load(&self, path: &str, room: &mut u64) -> Result<Loaded, TreeError> {
        let file = self.root.join(path);
        let found = self.disk.metadata(&file).map_err(failed_at(path))?;
        if found.kind != EntryKind::File {
            return Err(TreeError::NotPlain {
                path: path.to_owned(),
            });
        }
        *room = room
            .checked_sub(found.len)
            .ok_or_else(|| TreeError::TooLarge {
                path: path.to_owned(),
            })?;
        let bytes = self.disk.read(&file).map_err(failed_at(path))?;
        Ok(Loaded {
            bytes,
            executable: found.executable,
        })
    }

    /// Reads a file whose folders are known to be no links.
    pub fn bytes(&self, path: &str) -> Result<Vec<u8>, TreeError> {
        Ok(self.load(path, &mut { MAX_TREE_BYTES })?.bytes)
    }

    /// As [`bytes`](Self::bytes), parsed.
    pub fn json(&self, path: &str, syntax: Syntax) -> Result<Json, TreeError> {
        Json::parse_with(&self.bytes(path)?, syntax).map_err(|error| TreeError::NotJson {
            path: path.to_owned(),
            error,
        })
    }

    /// Reads a JSON file at any safe path.
    pub fn document(&self, path: &str, syntax: Syntax) -> Result<Json, TreeError> {
        if let Some((folder, _)) = path.rsplit_once('/') {
            self.require_folder(folder)?;
        }
        self.json(path, syntax)
    }
}
