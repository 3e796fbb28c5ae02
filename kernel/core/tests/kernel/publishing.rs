//! The order of a publication's steps, and each of them failing.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use episode_kernel::bundle::{Outcome, replay};
use episode_kernel::{EvaluationRun, Json, PublishError, Publisher, RunnerProfile, Verifiers};
use racelaw_seams::{Disk, EntryKind, Metadata, Open, Real};

use crate::world::{kernel, package, submit, write};

/// The real disk, which logs each step that changes or syncs it and fails the one at `failing`.
#[derive(Clone, Default)]
struct Logged {
    steps: Arc<Mutex<Vec<&'static str>>>,
    failing: Option<usize>,
}

impl Logged {
    fn step(&self, name: &'static str) -> io::Result<Real> {
        let mut steps = self.steps.lock().unwrap();
        steps.push(name);
        if Some(steps.len() - 1) == self.failing {
            Err(io::Error::other("injected"))
        } else {
            Ok(Real)
        }
    }

    fn steps(&self) -> Vec<&'static str> {
        self.steps.lock().unwrap().clone()
    }
}

impl Disk for Logged {
    type File = File;

    fn open(&self, path: &Path, how: Open) -> io::Result<File> {
        self.step(if how == Open::Read {
            "open to sync"
        } else {
            "write"
        })?
        .open(path, how)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Real.read(path)
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        self.step("write")?.create_dir(path)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.step("rename")?.rename(from, to)
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        Real.remove_file(path)
    }

    fn remove_dir(&self, path: &Path) -> io::Result<()> {
        Real.remove_dir(path)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<(OsString, EntryKind)>> {
        Real.list(path)
    }

    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        Real.metadata(path)
    }

    fn sync_dir(&self, _: &Path) -> io::Result<()> {
        self.step("sync folder").map(drop)
    }

    fn sync_filesystem(&self, _: &Path) -> io::Result<()> {
        self.step("sync filesystem").map(drop)
    }
}

fn episode(summary: &str) -> Arc<EvaluationRun> {
    let kernel = kernel(&package(&[("f", b"a\n")], "{}"), RunnerProfile::Submission);
    submit(&kernel, Json::object([("summary", summary.into())]), None)
}

fn names(folder: &Path) -> Vec<OsString> {
    Real.list(folder)
        .unwrap()
        .into_iter()
        .map(|(name, _)| name)
        .collect()
}

#[test]
fn every_step_that_fails_is_reported_and_leaves_nothing_partial() {
    let episode = episode("one");
    for batched in [false, true] {
        for failing in 0.. {
            let output = tempfile::tempdir().unwrap();
            let disk = Logged {
                failing: Some(failing),
                ..Logged::default()
            };
            let publisher = Publisher::<Real, _>::new(disk.clone(), output.path());
            let result = match batched {
                true => publisher
                    .stage(&episode)
                    .and_then(|staged| publisher.commit(vec![staged]).remove(0)),
                false => publisher.publish(&episode),
            };
            let Some(step) = disk.steps().get(failing).copied() else {
                break;
            };
            assert!(step.contains(result.unwrap_err().kind()), "{step}");
            for name in names(output.path()) {
                assert_eq!(name, episode.receipt.episode_id());
                assert_eq!(
                    replay(&output.path().join(name), &Verifiers::default()).outcome,
                    Outcome::Closed
                );
            }
        }
    }
}

#[test]
fn a_batch_shares_its_two_syncs_and_a_twin_is_reused() {
    let (output, disk) = (tempfile::tempdir().unwrap(), Logged::default());
    let publisher = Publisher::<Real, _>::new(disk.clone(), output.path());
    let staged = ["one", "two", "one"].map(|summary| publisher.stage(&episode(summary)).unwrap());
    let reused: Vec<bool> = publisher
        .commit(staged.into())
        .into_iter()
        .map(|result| result.unwrap().reused)
        .collect();
    assert_eq!(
        (reused, names(output.path()).len()),
        (vec![false, false, true], 2)
    );
    let after_writing: Vec<&str> = disk
        .steps()
        .into_iter()
        .skip_while(|step| *step == "write")
        .collect();
    assert_eq!(
        after_writing,
        [
            "sync filesystem",
            "rename",
            "rename",
            "rename",
            "sync folder"
        ]
    );
}

#[test]
fn a_bundle_that_is_there_is_reused_after_a_sync_unless_it_is_wrong() {
    let (output, disk, episode) = (
        tempfile::tempdir().unwrap(),
        Logged::default(),
        episode("one"),
    );
    let bundle = Publisher::<Real>::new(Real, output.path())
        .publish(&episode)
        .unwrap()
        .path;
    let publisher = Publisher::<Real, _>::new(disk.clone(), output.path());
    assert!(publisher.publish(&episode).unwrap().reused);
    assert_eq!(disk.steps(), ["sync folder"]);

    write(&bundle, "subject/f", "changed");
    assert!(matches!(
        publisher.publish(&episode),
        Err(PublishError::Conflict(_))
    ));
    assert_eq!(fs::read(bundle.join("subject/f")).unwrap(), b"changed");
}

#[test]
fn a_bundles_folder_follows_the_umask() {
    let output = tempfile::tempdir().unwrap();
    let publisher = Publisher::<Real>::create(Real, output.path().join("new/root")).unwrap();
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode();
    assert_eq!(
        mode(&publisher.publish(&episode("one")).unwrap().path),
        mode(publisher.root())
    );
}

#[test]
fn only_the_staging_folders_of_dead_owners_are_removed() {
    let output = tempfile::tempdir().unwrap();
    let publisher = |owner| Publisher::<Real>::new(Real, output.path()).owned_by(owner);
    std::mem::forget(publisher("dead").stage(&episode("one")));
    let staged = publisher("live").stage(&episode("two")).unwrap();
    assert_eq!(
        publisher("live")
            .remove_abandoned(|owner| owner == "live")
            .unwrap(),
        1
    );
    assert!(publisher("live").commit(vec![staged])[0].is_ok());
    assert_eq!(names(output.path()).len(), 1);
}

#[test]
fn a_large_bundle_is_synced_all_at_once() {
    let paths: Vec<String> = (0..100).map(|number| number.to_string()).collect();
    let files: Vec<(&str, &[u8])> = paths.iter().map(|path| (path.as_str(), &b""[..])).collect();
    let episode = submit(
        &kernel(&package(&files, "{}"), RunnerProfile::Submission),
        Json::Null,
        None,
    );
    let (output, disk) = (tempfile::tempdir().unwrap(), Logged::default());
    Publisher::<Real, _>::new(disk.clone(), output.path())
        .publish(&episode)
        .unwrap();
    let after_writing: Vec<&str> = disk
        .steps()
        .into_iter()
        .skip_while(|step| *step == "write")
        .collect();
    assert_eq!(after_writing, ["sync filesystem", "rename", "sync folder"]);
}
