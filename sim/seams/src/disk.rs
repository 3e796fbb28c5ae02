//! The disk seam.
//!
//! Invariant: nothing is promised to survive a crash until it is synced. A
//! file's bytes are made durable by [`DiskFile::sync`], and its name (a
//! creation, rename or removal) by [`Disk::sync_dir`] on the folder that holds
//! it. [`Disk::sync_filesystem`] does both for everything.
//!
//! Errors are std's, with the `ErrorKind` that Linux gives.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::Path;

/// How [`Disk::open`] opens a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Open {
    /// An existing file, for reading.
    Read,
    /// An existing file, for reading and writing from its start.
    Update,
    /// A file that is created if absent, for reading from its start and for writing at its end.
    Append,
    /// A file that is created if absent and emptied if not, for reading and writing.
    Truncate,
    /// A file that must not exist yet, for reading and writing.
    CreateNew {
        /// Whether it may be run as a program.
        executable: bool,
    },
}

/// What a name on a disk stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    /// A regular file.
    File,
    /// A folder.
    Dir,
    /// A symbolic link.
    Symlink,
    /// A pipe, a socket or a device.
    Special,
}

/// The facts about one entry. A symbolic link is described, not followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Metadata {
    /// What the entry is.
    pub kind: EntryKind,
    /// A file's length in bytes.
    pub len: u64,
    /// Whether it is a file that anyone may run as a program.
    pub executable: bool,
}

/// An open file. It is unbuffered, so `flush` does nothing.
pub trait DiskFile: Read + Write + Seek + Send + 'static {
    /// Makes the file's bytes and length durable, but not its name.
    #[track_caller]
    fn sync(&self) -> io::Result<()>;

    /// Cuts the file to `len` bytes, or pads it with zeros.
    #[track_caller]
    fn set_len(&self, len: u64) -> io::Result<()>;
}

/// A filesystem. Clones are handles to the same one.
pub trait Disk: Clone + Send + Sync + 'static {
    /// An open file.
    type File: DiskFile;

    /// Opens or creates a file.
    #[track_caller]
    fn open(&self, path: &Path, how: Open) -> io::Result<Self::File>;

    /// Creates a folder whose parent exists.
    #[track_caller]
    fn create_dir(&self, path: &Path) -> io::Result<()>;

    /// Moves a file or folder in one step. A file replaces a file; a folder
    /// replaces only an empty folder, and else fails with `DirectoryNotEmpty`.
    #[track_caller]
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;

    /// Removes anything but a folder.
    #[track_caller]
    fn remove_file(&self, path: &Path) -> io::Result<()>;

    /// Removes an empty folder.
    #[track_caller]
    fn remove_dir(&self, path: &Path) -> io::Result<()>;

    /// The entries of a folder, sorted by name.
    #[track_caller]
    fn list(&self, path: &Path) -> io::Result<Vec<(OsString, EntryKind)>>;

    /// Describes an entry.
    #[track_caller]
    fn metadata(&self, path: &Path) -> io::Result<Metadata>;

    /// Makes the names in a folder durable, but not what they name.
    #[track_caller]
    fn sync_dir(&self, path: &Path) -> io::Result<()>;

    /// Makes every name and byte durable on the filesystem that holds `path`.
    /// The real form needs Linux, and fails with `Unsupported` elsewhere.
    #[track_caller]
    fn sync_filesystem(&self, path: &Path) -> io::Result<()>;

    /// Reads a whole file.
    #[track_caller]
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open(path, Open::Read)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Replaces a file's bytes, creating it if need be. Nothing is synced.
    #[track_caller]
    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        self.open(path, Open::Truncate)?.write_all(bytes)
    }

    /// Creates a folder and those above it that are missing. Nothing is synced.
    #[track_caller]
    fn create_dir_all(&self, path: &Path) -> io::Result<()> {
        let made = match (self.create_dir(path), path.parent()) {
            (Err(error), Some(parent)) if error.kind() == ErrorKind::NotFound => {
                self.create_dir_all(parent)?;
                self.create_dir(path)
            }
            (made, _) => made,
        };
        match made {
            // Listing follows a link to a folder, and fails on a file.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => self.list(path).map(drop),
            made => made,
        }
    }

    /// Removes a folder and all that it holds, one entry at a time.
    #[track_caller]
    fn remove_dir_all(&self, path: &Path) -> io::Result<()> {
        for (name, kind) in self.list(path)? {
            match kind {
                EntryKind::Dir => self.remove_dir_all(&path.join(name))?,
                _ => self.remove_file(&path.join(name))?,
            }
        }
        self.remove_dir(path)
    }
}

#[cfg(all(unix, feature = "os"))]
mod real {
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
}

#[cfg(all(test, target_os = "linux", feature = "os"))]
mod tests {
    use super::*;
    use crate::Real;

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
