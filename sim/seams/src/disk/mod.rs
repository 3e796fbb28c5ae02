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
mod real;
