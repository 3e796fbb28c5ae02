//! A simulated disk, behind the disk seam.
//!
//! Invariant: a crash keeps all that was synced. Of the rest, what it keeps is
//! the search's choice, made only when the restarted code looks at it.
//!
//! ```
//! use std::io::{self, Write};
//! use std::path::Path;
//!
//! use racelaw::disk::SimDisk;
//! use racelaw::seams::{Disk, DiskFile, Open};
//!
//! fn save(disk: &impl Disk, text: &str) -> io::Result<()> {
//!     let mut draft = disk.open(Path::new("/draft"), Open::Truncate)?;
//!     draft.write_all(text.as_bytes())?;
//!     draft.sync()?;
//!     disk.rename(Path::new("/draft"), Path::new("/saved"))?;
//!     disk.sync_dir(Path::new("/"))
//! }
//!
//! racelaw::Explorer::new().faults(1).check(|| {
//!     let disk = SimDisk::new();
//!     let saved = save(&disk, "whole").is_ok();
//!     match disk.restart().without_faults().read(Path::new("/saved")) {
//!         Ok(bytes) => assert_eq!(bytes, b"whole"),
//!         Err(_) => assert!(!saved),
//!     }
//! });
//! ```

mod contents;
mod file;
mod handle;
mod journal;
mod operation;
mod seam;
mod tree;

pub use file::SimFile;
pub use handle::SimDisk;
pub use operation::{Action, Fault, Operation};
