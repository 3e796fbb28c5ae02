//! The disk seam, on the simulated disk.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use racelaw_seams::{Disk, EntryKind, Metadata, Open};

use super::contents::Contents;
use super::handle::Effort;
use super::tree::{Attempt, Tree};
use super::{Action, Operation, SimDisk, SimFile};

impl SimDisk {
    /// An operation that a fault either fails or leaves alone.
    #[track_caller]
    fn at<T>(
        &self,
        action: Action,
        path: &Path,
        mut work: impl FnMut(&mut Tree) -> Attempt<T>,
    ) -> io::Result<T> {
        self.perform(Operation { action, path }, |tree, _| work(tree))
    }
}

impl Disk for SimDisk {
    type File = SimFile;

    fn open(&self, path: &Path, how: Open) -> io::Result<SimFile> {
        let action = match how {
            Open::Read | Open::Update => Action::Read,
            Open::Append | Open::Truncate | Open::CreateNew { .. } => Action::Create,
        };
        let node = self.at(action, path, |tree| tree.open(path, how))?;
        Ok(SimFile::new(self.clone(), path, node, how))
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        self.at(Action::Create, path, |tree| tree.create_dir(path))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.at(Action::Rename, to, |tree| tree.rename(from, to))
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        self.at(Action::Remove, path, |tree| tree.remove(path, false))
    }

    fn remove_dir(&self, path: &Path) -> io::Result<()> {
        self.at(Action::Remove, path, |tree| tree.remove(path, true))
    }

    fn list(&self, path: &Path) -> io::Result<Vec<(OsString, EntryKind)>> {
        self.at(Action::Read, path, |tree| tree.list(path))
    }

    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        self.at(Action::Read, path, |tree| tree.metadata(path))
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        let action = Action::Sync;
        self.perform(Operation { action, path }, |tree, effort| {
            let folder = tree.find(path)?;
            if effort == Effort::Whole {
                tree.sync(folder);
            }
            Ok(())
        })
    }

    fn sync_filesystem(&self, path: &Path) -> io::Result<()> {
        let action = Action::Sync;
        self.perform(Operation { action, path }, |tree, effort| {
            tree.find(path)?;
            match effort {
                Effort::Ruin => tree.files().for_each(Contents::lose_unsynced_writes),
                _ => tree.sync_all(),
            }
            Ok(())
        })
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.at(Action::Read, path, |tree| {
            let file = tree.find(path)?;
            Ok(tree.bytes(file)?.to_vec())
        })
    }

    fn remove_dir_all(&self, path: &Path) -> io::Result<()> {
        let entries = self.at(Action::Remove, path, |tree| {
            tree.remove_doubtful(path)?;
            tree.list(path)
        })?;
        for (name, kind) in entries {
            match kind {
                EntryKind::Dir => self.remove_dir_all(&path.join(name))?,
                _ => self.remove_file(&path.join(name))?,
            }
        }
        self.remove_dir(path)
    }
}
