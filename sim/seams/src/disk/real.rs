//! The real disk.

use std::ffi::OsString;
use std::fs::{self, File, FileType};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use super::{Disk, DiskFile, EntryKind, Metadata, Open};
use crate::Real;

fn kind_of(file_type: FileType) -> EntryKind {
    match file_type {
        _ if file_type.is_file() => EntryKind::File,
        _ if file_type.is_dir() => EntryKind::Dir,
        _ if file_type.is_symlink() => EntryKind::Symlink,
        _ => EntryKind::Special,
    }
}

impl DiskFile for File {
    fn sync(&self) -> io::Result<()> {
        self.sync_all()
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        File::set_len(self, len)
    }
}

impl Disk for Real {
    type File = File;

    fn open(&self, path: &Path, how: Open) -> io::Result<File> {
        let mut options = File::options();
        options.read(true);
        match how {
            Open::Read => &mut options,
            Open::Update => options.write(true),
            Open::Append => options.append(true).create(true),
            Open::Truncate => options.write(true).create(true).truncate(true),
            Open::CreateNew { executable } => {
                let mode = if executable { 0o755 } else { 0o644 };
                options.write(true).create_new(true).mode(mode)
            }
        }
        .open(path)
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        fs::create_dir(path)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn remove_dir(&self, path: &Path) -> io::Result<()> {
        fs::remove_dir(path)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<(OsString, EntryKind)>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            entries.push((entry.file_name(), kind_of(entry.file_type()?)));
        }
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(entries)
    }

    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        let found = fs::symlink_metadata(path)?;
        Ok(Metadata {
            kind: kind_of(found.file_type()),
            len: found.len(),
            executable: found.is_file() && found.permissions().mode() & 0o111 != 0,
        })
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        File::open(path)?.sync_all()
    }

    #[cfg(target_os = "linux")]
    fn sync_filesystem(&self, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::syncfs(File::open(path)?)?)
    }

    #[cfg(not(target_os = "linux"))]
    fn sync_filesystem(&self, _path: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn remove_dir_all(&self, path: &Path) -> io::Result<()> {
        fs::remove_dir_all(path)
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::{ErrorKind, Write};

    use super::*;

    #[test]
    fn a_log_is_appended_to_cut_and_read_back() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        for record in ["one ", "two ", "torn"] {
            let mut log = Real.open(&path, Open::Append).unwrap();
            log.write_all(record.as_bytes()).unwrap();
            log.sync().unwrap();
        }
        DiskFile::set_len(&Real.open(&path, Open::Update).unwrap(), 8).unwrap();
        Real.sync_dir(folder.path()).unwrap();
        Real.sync_filesystem(folder.path()).unwrap();
        assert_eq!(Real.read(&path).unwrap(), b"one two ");
        assert_eq!(Real.metadata(&path).unwrap().len, 8);
    }

    #[test]
    fn a_folder_never_replaces_one_that_holds_something() {
        let folder = tempfile::tempdir().unwrap();
        let (from, to) = (folder.path().join("from"), folder.path().join("to"));
        Real.create_dir_all(&from.join("a/b")).unwrap();
        Real.create_dir_all(&to).unwrap();
        Real.write(&to.join("kept"), b"").unwrap();
        let refused = Real.rename(&from, &to).unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::DirectoryNotEmpty);
        assert_eq!(Real.list(&to).unwrap(), [("kept".into(), EntryKind::File)]);
        assert!(Real.create_dir_all(&to.join("kept")).is_err());
    }
}
