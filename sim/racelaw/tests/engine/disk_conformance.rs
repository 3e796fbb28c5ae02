//! One suite, run against the real disk and the simulated one.

#![cfg(target_os = "linux")]

use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use racelaw::disk::SimDisk;
use racelaw::seams::{Disk, DiskFile, EntryKind, Open, Real};

macro_rules! on_both {
    ($($check:ident),* $(,)?) => {$(
        mod $check {
            #[test]
            fn on_the_real_disk() {
                super::$check(&super::Real, tempfile::tempdir().unwrap().path());
            }

            #[test]
            fn on_the_simulated_disk() {
                racelaw::check(|| super::$check(&super::SimDisk::new(), "/".as_ref()));
            }
        }
    )*};
}

on_both!(
    files_are_appended_to_cut_and_sought_in,
    an_open_file_outlives_its_name,
    a_folder_replaces_only_an_empty_one,
);

fn files_are_appended_to_cut_and_sought_in(disk: &impl Disk, root: &Path) {
    let path = root.join("file");
    let mut log = disk.open(&path, Open::Append).unwrap();
    log.write_all(b"one ").unwrap();
    log.rewind().unwrap();
    log.write_all(b"two").unwrap();
    log.sync().unwrap();
    let mut file = disk.open(&path, Open::Update).unwrap();
    file.set_len(5).unwrap();
    assert_eq!(file.seek(SeekFrom::End(2)).unwrap(), 7);
    file.write_all(b"!").unwrap();
    assert!(file.seek(SeekFrom::Current(-9)).is_err());
    assert!(disk.open(&path, Open::Read).unwrap().write(b"x").is_err());
    assert_eq!(disk.read(&path).unwrap(), b"one t\0\0!");
}

fn an_open_file_outlives_its_name(disk: &impl Disk, root: &Path) {
    let how = Open::CreateNew { executable: true };
    let mut file = disk.open(&root.join("a"), how).unwrap();
    disk.rename(&root.join("a"), &root.join("b")).unwrap();
    file.write_all(b"kept").unwrap();
    let found = disk.metadata(&root.join("b")).unwrap();
    assert_eq!((found.len, found.executable), (4, true));
    disk.remove_file(&root.join("b")).unwrap();
    file.rewind().unwrap();
    assert_eq!(io::read_to_string(file).unwrap(), "kept");
}

fn a_folder_replaces_only_an_empty_one(disk: &impl Disk, root: &Path) {
    let (from, to) = (root.join("from"), root.join("to"));
    disk.create_dir_all(&from.join("x/y")).unwrap();
    disk.create_dir_all(&to.join("kept")).unwrap();
    let refused = disk.rename(&from, &to).unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::DirectoryNotEmpty);
    disk.remove_dir(&to.join("kept")).unwrap();
    disk.rename(&from, &to).unwrap();
    assert_eq!(disk.list(&to).unwrap(), [("x".into(), EntryKind::Dir)]);
}

const PATHS: [&str; 6] = ["a", "b", "a/a", "a/b", "b/a", "a/a/a"];
const WAYS: [Open; 6] = [
    Open::Read,
    Open::Update,
    Open::Append,
    Open::Truncate,
    Open::CreateNew { executable: false },
    Open::CreateNew { executable: true },
];

/// Does one numbered operation, and tells what came of it.
fn step(disk: &impl Disk, root: &Path, (what, path, other): (u8, usize, usize)) -> String {
    let (path, done) = (&root.join(PATHS[path]), |()| String::new());
    let seen = match what {
        0 | 1 => disk.create_dir(path).map(done),
        2 => disk.create_dir_all(path).map(done),
        3..=5 => disk.open(path, WAYS[other]).and_then(|mut file| {
            let mut bytes = Vec::new();
            let wrote =
                WAYS[other] != Open::Read && file.write_all(&[what; 3][..=other % 3]).is_ok();
            file.read_to_end(&mut bytes)?;
            Ok(format!("{wrote} {bytes:?}"))
        }),
        6 | 7 => disk.rename(path, &root.join(PATHS[other])).map(done),
        8 => disk.remove_file(path).map(done),
        9 => disk.remove_dir(path).map(done),
        10 => disk.remove_dir_all(path).map(done),
        11 => disk.list(path).map(|entries| format!("{entries:?}")),
        12 => disk.read(path).map(|bytes| format!("{bytes:?}")),
        _ => disk.metadata(path).map(|found| match found.kind {
            EntryKind::File => format!("{found:?}"),
            kind => format!("{kind:?}"),
        }),
    };
    seen.unwrap_or_else(|error| format!("{:?}", error.kind()))
}

#[test]
fn any_operations_give_the_same_results_and_errors_on_both() {
    let config = Config {
        cases: 200,
        failure_persistence: None,
        ..Config::default()
    };
    let random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let steps = prop::collection::vec((0..14u8, 0..PATHS.len(), 0..WAYS.len()), 0..40);
    let checked = TestRunner::new_with_rng(config, random).run(&steps, |steps| {
        let (folder, simulated) = (tempfile::tempdir().unwrap(), SimDisk::new());
        for each in steps {
            let real = step(&Real, folder.path(), each);
            prop_assert_eq!(step(&simulated, "/".as_ref(), each), real, "{:?}", each);
        }
        Ok(())
    });
    checked.unwrap();
}
