//! Work on a disk, then a crash, and then a look at what is left.

use std::cell::Cell;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use bench::table::{at_least, at_most, heading, row, span, times, whole};
use racelaw::disk::SimDisk;
use racelaw::seams::{Disk, DiskFile, Open};
use turmoil::fs::shim::std::fs;

use crate::{on_racelaw, on_turmoil};

const RECORD: [u8; 100] = [7; 100];
const LOG: &str = "/data/log";
const FOLDER: &str = "/data";

#[derive(Clone, Copy)]
enum Work {
    SyncedAppends,
    UnsyncedAppends,
    /// Each is written under another name, synced, renamed, and synced into its folder.
    SavedFiles,
}

/// What the work needs of either disk.
trait Store {
    type File: Write;
    fn make_folder(&self) -> io::Result<()>;
    fn sync_folder(&self, path: &str) -> io::Result<()>;
    fn create(&self, path: &str) -> io::Result<Self::File>;
    fn sync(file: &Self::File) -> io::Result<()>;
    fn move_to(&self, from: &str, to: &str) -> io::Result<()>;
    fn contents(&self, path: &str) -> io::Result<Vec<u8>>;
}

pub fn operations() {
    heading(
        "The simulated disk: one run, with its crash and its reading back",
        &[
            "Work",
            "Records of 100 bytes",
            "turmoil",
            "racelaw",
            "Ratio",
        ],
    );
    let (mut worst, mut growth) = (f64::MAX, 0.0);
    for (name, work) in [
        ("append and sync", Work::SyncedAppends),
        ("append with no sync", Work::UnsyncedAppends),
        ("save by rename", Work::SavedFiles),
    ] {
        let [usual, large] = [50, 500].map(|records| {
            let ours = on_racelaw(move || {
                let disk = SimDisk::new();
                work.write(&disk, records).unwrap();
                work.check(&disk.restart(), records).unwrap();
            });
            let tick = Duration::from_millis(1);
            let peer = on_turmoil(tick, tick, |sim| work.crash_turmoil(sim, records));
            row(&[
                name,
                &whole(records as u64),
                &span(peer),
                &span(ours),
                &times(peer / ours),
            ]);
            worst = worst.min(peer / ours);
            ours
        });
        growth = f64::max(growth, large / usual);
    }
    at_least("The worst against turmoil", worst, 1.0);
    at_most("Ten times the records", growth, 12.0);
}

impl Work {
    fn write<S: Store>(self, store: &S, records: usize) -> io::Result<()> {
        store.make_folder()?;
        let mut log = store.create(LOG)?;
        S::sync(&log)?;
        store.sync_folder("/")?;
        store.sync_folder(FOLDER)?;
        (0..records).try_for_each(|record| match self {
            Self::SyncedAppends => log.write_all(&RECORD).and_then(|()| S::sync(&log)),
            Self::UnsyncedAppends => log.write_all(&RECORD),
            Self::SavedFiles => {
                let (draft, name) = (
                    format!("{FOLDER}/{record}.new"),
                    format!("{FOLDER}/{record}"),
                );
                let mut file = store.create(&draft)?;
                file.write_all(&RECORD)?;
                S::sync(&file)?;
                store.move_to(&draft, &name)?;
                store.sync_folder(FOLDER)
            }
        })
    }

    fn check(self, store: &impl Store, records: usize) -> io::Result<()> {
        let whole = records * RECORD.len();
        match self {
            Self::SyncedAppends => assert_eq!(store.contents(LOG)?.len(), whole),
            Self::UnsyncedAppends => assert!(store.contents(LOG)?.len() <= whole),
            Self::SavedFiles => {
                for record in 0..records {
                    assert_eq!(store.contents(&format!("{FOLDER}/{record}"))?, RECORD);
                }
            }
        }
        Ok(())
    }

    fn crash_turmoil(self, mut sim: turmoil::Sim, records: usize) {
        thread_local!(static LIVES: Cell<u32> = const { Cell::new(0) });
        LIVES.set(0);
        sim.host("host", move || async move {
            match LIVES.replace(LIVES.get() + 1) {
                0 => self.write(&Turmoil, records)?,
                _ => self.check(&Turmoil, records)?,
            }
            Ok(())
        });
        sim.step().unwrap();
        sim.crash("host");
        sim.bounce("host");
        sim.step().unwrap();
        assert_eq!(LIVES.get(), 2);
    }
}

impl Store for SimDisk {
    type File = <Self as Disk>::File;

    fn make_folder(&self) -> io::Result<()> {
        self.create_dir(Path::new(FOLDER))
    }

    fn sync_folder(&self, path: &str) -> io::Result<()> {
        self.sync_dir(Path::new(path))
    }

    fn create(&self, path: &str) -> io::Result<Self::File> {
        self.open(Path::new(path), Open::Truncate)
    }

    fn sync(file: &Self::File) -> io::Result<()> {
        file.sync()
    }

    fn move_to(&self, from: &str, to: &str) -> io::Result<()> {
        self.rename(Path::new(from), Path::new(to))
    }

    fn contents(&self, path: &str) -> io::Result<Vec<u8>> {
        self.read(Path::new(path))
    }
}

struct Turmoil;

impl Store for Turmoil {
    type File = fs::File;

    fn make_folder(&self) -> io::Result<()> {
        fs::create_dir(FOLDER)
    }

    fn sync_folder(&self, path: &str) -> io::Result<()> {
        fs::sync_dir(path)
    }

    fn create(&self, path: &str) -> io::Result<fs::File> {
        fs::File::create(path)
    }

    fn sync(file: &fs::File) -> io::Result<()> {
        file.sync_all()
    }

    fn move_to(&self, from: &str, to: &str) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn contents(&self, path: &str) -> io::Result<Vec<u8>> {
        fs::read(path)
    }
}
