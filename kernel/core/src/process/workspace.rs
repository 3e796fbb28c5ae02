//! A temporary copy of a tree, for a command to run in.
//!
//! Invariant: files have their sealed modes whatever the umask, and the copy is
//! removed when it is dropped, even if the command locked its folders.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::package::TreeFile;

/// Real processes see the real disk, so this does not go through the disk seam.
pub(crate) struct Workspace(TempDir);

impl Workspace {
    pub fn holding<'a>(files: impl Iterator<Item = TreeFile<'a>>) -> io::Result<Self> {
        let private = Permissions::from_mode(0o700);
        let workspace = Self(
            tempfile::Builder::new()
                .prefix("episode-")
                .permissions(private)
                .tempdir()?,
        );
        let copy = workspace.copy();
        fs::create_dir(&copy)?;
        fs::create_dir(workspace.scratch())?;
        let mut made = "";
        for TreeFile {
            path,
            body,
            executable,
        } in files
        {
            if let Some((folder, _)) = path.rsplit_once('/').filter(|(folder, _)| *folder != made) {
                fs::create_dir_all(copy.join(folder))?;
                made = folder;
            }
            let file = copy.join(path);
            fs::write(&file, body.bytes())?;
            fs::set_permissions(
                &file,
                Permissions::from_mode(if executable { 0o755 } else { 0o644 }),
            )?;
        }
        Ok(workspace)
    }

    /// The folder that holds the copy and the scratch folder.
    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn copy(&self) -> PathBuf {
        self.root().join("copy")
    }

    /// A private folder for temporary files.
    pub fn scratch(&self) -> PathBuf {
        self.root().join("tmp")
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        let mut pending = vec![self.root().to_owned()];
        while let Some(folder) = pending.pop() {
            // What cannot be unlocked is left behind, and harms no score.
            let _ = fs::set_permissions(&folder, Permissions::from_mode(0o700));
            let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
            pending.extend(
                entries
                    .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
                    .map(|entry| entry.path()),
            );
        }
    }
}
