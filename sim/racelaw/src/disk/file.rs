//! An open file of the simulated disk.
//!
//! Invariant: it stays the same file through renames and removal.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use racelaw_seams::{DiskFile, Open};

use super::contents::Edit;
use super::handle::Effort;
use super::tree::{Attempt, NodeId, Tree};
use super::{Action, Operation, SimDisk};

/// The longest file. Files are held in memory, holes included.
const MAX_FILE_BYTES: u64 = 1 << 30;

/// An open file of a [`SimDisk`].
#[derive(Debug)]
pub struct SimFile {
    disk: SimDisk,
    path: PathBuf,
    node: NodeId,
    how: Open,
    position: u64,
}

fn within_limit(len: u64) -> Attempt<usize> {
    match len <= MAX_FILE_BYTES {
        true => Ok(len as usize),
        false => Err(ErrorKind::FileTooLarge.into()),
    }
}

impl SimFile {
    pub(super) fn new(disk: SimDisk, path: &Path, node: NodeId, how: Open) -> Self {
        Self {
            disk,
            path: path.to_owned(),
            node,
            how,
            position: 0,
        }
    }

    #[track_caller]
    fn perform<T>(
        &self,
        action: Action,
        work: impl FnMut(&mut Tree, Effort) -> Attempt<T>,
    ) -> io::Result<T> {
        if action == Action::Write && self.how == Open::Read {
            return Err(io::Error::other("the file is open only for reading"));
        }
        let path = &self.path;
        self.disk.perform(Operation { action, path }, work)
    }
}

impl Read for SimFile {
    #[track_caller]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.perform(Action::Read, |tree, _| {
            let at = usize::try_from(self.position).unwrap_or(usize::MAX);
            let rest = tree.bytes(self.node)?.get(at..).unwrap_or_default();
            let count = rest.len().min(buffer.len());
            buffer[..count].copy_from_slice(&rest[..count]);
            Ok(count)
        })?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Write for SimFile {
    #[track_caller]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.is_empty() {
            return Ok(0);
        }
        let (count, end) = self.perform(Action::Write, |tree, effort| {
            let count = match effort {
                Effort::Half => bytes.len() / 2,
                _ => bytes.len(),
            };
            if count == 0 {
                return Err(ErrorKind::StorageFull.into());
            }
            let start = match self.how {
                Open::Append => tree.bytes(self.node)?.len() as u64,
                _ => self.position,
            };
            let end = within_limit(start.saturating_add(count as u64))?;
            let (at, bytes) = (end - count, bytes[..count].to_vec());
            tree.contents(self.node)?.edit(Edit::Write { at, bytes });
            Ok((count, end))
        })?;
        self.position = end as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for SimFile {
    #[track_caller]
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let (base, offset) = match to {
            SeekFrom::Start(position) => (position, 0),
            SeekFrom::Current(offset) => (self.position, offset),
            SeekFrom::End(offset) => {
                let len = self.perform(Action::Read, |tree, _| Ok(tree.bytes(self.node)?.len()))?;
                (len as u64, offset)
            }
        };
        self.position = (base.checked_add_signed(offset)).ok_or(ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

impl DiskFile for SimFile {
    fn sync(&self) -> io::Result<()> {
        self.perform(Action::Sync, |tree, effort| {
            if effort != Effort::Ruin {
                tree.sync(self.node);
            } else if let Ok(contents) = tree.contents(self.node) {
                contents.lose_unsynced_writes();
            }
            Ok(())
        })
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.perform(Action::Write, |tree, effort| {
            if effort == Effort::Half {
                return Err(ErrorKind::StorageFull.into());
            }
            let edit = Edit::Resize(within_limit(len)?);
            tree.contents(self.node)?.edit(edit);
            Ok(())
        })
    }
}
