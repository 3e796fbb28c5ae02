//! Publishing: stage, check, sync, rename, sync.
//!
//! Invariant: a publication succeeds only once its bundle would survive a power
//! cut, and a crash at any step leaves the bundle whole or absent. No verifier
//! is called, no lock is taken, and no error names the output folder.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind, Write};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use racelaw_seams::{Clock, Disk, DiskFile, Entropy, Open, Real};

use super::layout::{self, BundleFile, SUBJECT_FOLDER};
use super::stored::{Stored, read_manifest};
use super::{Check, Fault};
use crate::scoring::EvaluationRun;
use crate::text::{folders_above, hex};

/// How the name of a bundle that is still being written starts. Its owner and
/// some random digits follow.
const STAGING_PREFIX: &str = ".tmp-episode-";

/// Each sync waits for the device, so past this many, one for the whole filesystem is quicker.
const MOST_FILES_SYNCED_SINGLY: usize = 64;

/// Why an episode is not on disk.
#[derive(Clone, Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum PublishError {
    #[error("a session that was not runnable has no bundle")]
    NoArtifacts,
    #[error("writing the bundle failed: {0}")]
    Write(Arc<io::Error>),
    #[error("syncing the bundle failed: {0}")]
    Sync(Arc<io::Error>),
    #[error("moving the bundle into place failed: {0}")]
    Rename(Arc<io::Error>),
    #[error("the bundle does not read back as it was written: {0}")]
    Unsound(Fault),
    #[error("something else already has the bundle's name: {0}")]
    Conflict(Fault),
}

impl PublishError {
    /// One stable word for the kind of failure.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::NoArtifacts => "no_artifacts",
            Self::Write(_) => "write",
            Self::Sync(_) => "sync",
            Self::Rename(_) => "rename",
            Self::Unsound(_) => "unsound",
            Self::Conflict(_) => "conflict",
        }
    }
}

/// A bundle that is durably in place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Published {
    /// Its folder, which is named by the episode's id.
    pub path: PathBuf,
    /// Whether it was there already.
    pub reused: bool,
}

/// A bundle that is written and checked, but not yet durable or in place.
/// Dropping it removes what was written.
#[derive(Debug)]
pub struct Staged<D: Disk = Real> {
    disk: D,
    episode_id: String,
    /// None if the bundle is in place.
    staging: Option<PathBuf>,
    files: Vec<String>,
    folders: BTreeSet<String>,
}

impl<D: Disk> Drop for Staged<D> {
    fn drop(&mut self) {
        if let Some(staging) = &self.staging {
            // What is left is never taken for a bundle, and `remove_abandoned` clears it.
            let _ = self.disk.remove_dir_all(staging);
        }
    }
}

impl<D: Disk> Staged<D> {
    fn write(&mut self, staging: &Path, files: Vec<BundleFile>) -> io::Result<()> {
        self.disk.create_dir(staging)?;
        self.staging = Some(staging.to_owned());
        let folders: BTreeSet<&str> = files
            .iter()
            .flat_map(|file| folders_above(&file.path))
            .chain([SUBJECT_FOLDER])
            .collect();
        self.folders = folders.into_iter().map(str::to_owned).collect();
        for folder in &self.folders {
            self.disk.create_dir(&staging.join(folder))?;
        }
        for BundleFile {
            path,
            bytes,
            executable,
        } in files
        {
            self.disk
                .open(&staging.join(&path), Open::CreateNew { executable })?
                .write_all(&bytes)?;
            self.files.push(path);
        }
        Ok(())
    }

    fn sync_each(&self) -> io::Result<()> {
        let Some(staging) = &self.staging else {
            return Ok(());
        };
        for file in &self.files {
            self.disk.open(&staging.join(file), Open::Read)?.sync()?;
        }
        for folder in &self.folders {
            self.disk.sync_dir(&staging.join(folder))?;
        }
        self.disk.sync_dir(staging)
    }
}

/// Writes bundles into one output folder. Any number of threads and processes
/// may publish there at once.
#[derive(Debug)]
pub struct Publisher<R: Clock + Entropy = Real, D: Disk = Real> {
    disk: D,
    root: PathBuf,
    owner: String,
    runtime: PhantomData<R>,
}

fn sync_failed(error: io::Error) -> PublishError {
    PublishError::Sync(error.into())
}

impl<R: Clock + Entropy, D: Disk> Publisher<R, D> {
    /// A publisher into `root`, which must durably exist. Its owner is this process's id.
    pub fn new(disk: D, root: impl Into<PathBuf>) -> Self {
        Self {
            disk,
            root: root.into(),
            owner: std::process::id().to_string(),
            runtime: PhantomData,
        }
    }

    /// As [`new`](Self::new), first creating `root` and making its name durable.
    pub fn create(disk: D, root: impl Into<PathBuf>) -> io::Result<Self> {
        let root = std::path::absolute(root.into())?;
        disk.create_dir_all(&root)?;
        for folder in root.ancestors().skip(1) {
            match disk.sync_dir(folder) {
                // We did not create a folder that we may not read.
                Err(error) if error.kind() == ErrorKind::PermissionDenied => break,
                synced => synced?,
            }
        }
        Ok(Self::new(disk, root))
    }

    /// Sets the word, free of `/`, that this publisher's staging folders are named by.
    #[must_use]
    pub fn owned_by(mut self, owner: impl Into<String>) -> Self {
        self.owner = owner.into();
        self
    }

    /// The output folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Proves that the output folder can be written, and leaves nothing in it.
    pub fn probe(&self) -> io::Result<()> {
        let probe = self.staging_name();
        self.disk.create_dir(&probe)?;
        self.disk.remove_dir(&probe)
    }

    fn staging_name(&self) -> PathBuf {
        let mut random = [0; 8];
        R::fill(&mut random);
        self.root
            .join(format!("{STAGING_PREFIX}{}-{}", self.owner, hex(random)))
    }

    /// Removes the staging folders whose owner is not `alive`, and counts them.
    pub fn remove_abandoned(&self, alive: impl Fn(&str) -> bool) -> io::Result<usize> {
        let mut removed = 0;
        for (name, _) in self.disk.list(&self.root)? {
            let owner = name
                .to_str()
                .and_then(|name| name.strip_prefix(STAGING_PREFIX)?.rsplit_once('-'));
            if owner.is_some_and(|(owner, _)| !alive(owner)) {
                // An owner that only seems dead must fail to publish, not publish half a bundle.
                let taken = self.staging_name();
                match self.disk.rename(&self.root.join(name), &taken) {
                    Err(error) if error.kind() == ErrorKind::NotFound => continue,
                    renamed => renamed?,
                }
                self.disk.remove_dir_all(&taken)?;
                removed += 1;
            }
        }
        Ok(removed)
    }

    /// Publishes one episode. A small one syncs only its own files and folders.
    pub fn publish(&self, run: &EvaluationRun) -> Result<Published, PublishError> {
        let staged = self.stage(run)?;
        if staged.files.len() > MOST_FILES_SYNCED_SINGLY {
            return self.commit(vec![staged]).remove(0);
        }
        staged.sync_each().map_err(sync_failed)?;
        let published = self.move_into_place(staged)?;
        self.disk.sync_dir(&self.root).map_err(sync_failed)?;
        Ok(published)
    }

    /// Writes and checks a bundle, for [`commit`](Self::commit) to finish.
    pub fn stage(&self, run: &EvaluationRun) -> Result<Staged<D>, PublishError> {
        let artifacts = run.artifacts.as_ref().ok_or(PublishError::NoArtifacts)?;
        let episode_id = run.receipt.episode_id();
        let mut staged = Staged {
            disk: self.disk.clone(),
            episode_id: episode_id.to_owned(),
            staging: None,
            files: Vec::new(),
            folders: BTreeSet::new(),
        };
        let target = self.root.join(episode_id);
        match self.disk.metadata(&target) {
            Ok(_) => self
                .check(&target, episode_id)
                .map_err(PublishError::Conflict)?,
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let staging = self.staging_name();
                let files = layout::files(run, artifacts, R::wall());
                staged
                    .write(&staging, files)
                    .map_err(|error| PublishError::Write(error.into()))?;
                self.check(&staging, episode_id)
                    .map_err(PublishError::Unsound)?;
            }
            Err(error) => return Err(PublishError::Write(error.into())),
        }
        Ok(staged)
    }

    /// Publishes a batch under one sync of the filesystem and one of the output
    /// folder. The results are in the batch's order.
    pub fn commit(&self, batch: Vec<Staged<D>>) -> Vec<Result<Published, PublishError>> {
        let written = self.sync_batch(&batch).map_err(sync_failed);
        let moved: Vec<_> = batch
            .into_iter()
            .map(|staged| written.clone().and_then(|()| self.move_into_place(staged)))
            .collect();
        if moved.iter().all(Result::is_err) {
            return moved;
        }
        let named = self.disk.sync_dir(&self.root).map_err(sync_failed);
        moved
            .into_iter()
            .map(|moved| moved.and_then(|published| named.clone().map(|()| published)))
            .collect()
    }

    fn sync_batch(&self, batch: &[Staged<D>]) -> io::Result<()> {
        if batch.iter().all(|staged| staged.staging.is_none()) {
            return Ok(());
        }
        match self.disk.sync_filesystem(&self.root) {
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                batch.iter().try_for_each(Staged::sync_each)
            }
            synced => synced,
        }
    }

    fn move_into_place(&self, mut staged: Staged<D>) -> Result<Published, PublishError> {
        let path = self.root.join(&staged.episode_id);
        let Some(staging) = &staged.staging else {
            return Ok(Published { path, reused: true });
        };
        match self.disk.rename(staging, &path) {
            Ok(()) => {
                staged.staging = None;
                Ok(Published {
                    path,
                    reused: false,
                })
            }
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::DirectoryNotEmpty
                        | ErrorKind::AlreadyExists
                        | ErrorKind::NotADirectory
                ) =>
            {
                self.check(&path, &staged.episode_id)
                    .map_err(PublishError::Conflict)?;
                Ok(Published { path, reused: true })
            }
            Err(error) => Err(PublishError::Rename(error.into())),
        }
    }

    /// Requires `folder` to be the episode's bundle. The saved evidence stands in for the verifiers.
    fn check(&self, folder: &Path, episode_id: &str) -> Result<(), Fault> {
        let stored = Stored::read(&self.disk, folder, &read_manifest(&self.disk, folder)?)?;
        let rebuilt = stored.rebuild();
        stored.require_receipt(&rebuilt)?;
        match rebuilt.episode_id() {
            found if found == episode_id => Ok(()),
            found => Err(Fault {
                check: Check::Rebuild,
                detail: format!("it is the bundle of {found}"),
            }),
        }
    }
}
