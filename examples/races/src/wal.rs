//! A write-ahead log that loses an acknowledged write in a crash.
//!
//! It syncs every record, which is not enough: the file's name has to be synced too.

use std::io::{self, Write};
use std::path::Path;

use racelaw::disk::{Fault, SimDisk};
use racelaw::seams::{Disk, DiskFile, Open};

use crate::Form;

const FILE: &str = "/log";

struct Log<D: Disk>(D::File);

impl<D: Disk> Log<D> {
    fn open(disk: &D, form: Form) -> io::Result<Self> {
        let file = disk.open(Path::new(FILE), Open::Append)?;
        if form == Form::Fixed {
            disk.sync_dir(Path::new("/"))?;
        }
        Ok(Self(file))
    }

    fn append(&mut self, record: &str) -> io::Result<()> {
        self.0.write_all(format!("{record}\n").as_bytes())?;
        self.0.sync()
    }
}

/// Every record whose append returned is there after a crash.
pub fn law(form: Form) {
    let disk = SimDisk::new().with_faults(&[Fault::Crash]);
    let mut acknowledged = String::new();
    if let Ok(mut log) = Log::open(&disk, form) {
        for record in ["debit", "credit"] {
            if log.append(record).is_ok() {
                acknowledged += &format!("{record}\n");
            }
        }
    }
    let recovered = disk.restart().without_faults().read(Path::new(FILE));
    assert!(
        recovered
            .unwrap_or_default()
            .starts_with(acknowledged.as_bytes()),
        "an acknowledged record is gone"
    );
}
