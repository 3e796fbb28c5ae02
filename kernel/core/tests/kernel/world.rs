//! Packages, kernels and answers for the tests.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use episode_kernel::pack::pack;
use episode_kernel::{
    EpisodeKernel, EvaluationRun, Json, Options, Package, Platform, Publisher, ResidencyKernel,
    RunResult, RunnerProfile,
};
use racelaw_seams::Real;
use tempfile::TempDir;

pub fn json(text: &str) -> Json {
    text.parse().unwrap()
}

pub fn read_json(path: &Path) -> Json {
    Json::parse(&fs::read(path).unwrap()).unwrap()
}

pub fn retry(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../fixtures/retry")
        .join(path)
}

pub fn write(root: &Path, path: &str, bytes: impl AsRef<[u8]>) {
    let file = root.join(path);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, bytes).unwrap();
}

pub fn copy_of_retry() -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    for path in [
        "environment.json",
        "reward.json",
        "snapshot.json",
        "tasks/1.json",
        "tasks/2.json",
        "subject/docs/retry.md",
        "subject/src/retry.py",
    ] {
        write(
            copy.path(),
            path,
            fs::read(retry("package").join(path)).unwrap(),
        );
    }
    copy
}

/// A folder with these subject files and one task, which has these fields beside its objective.
pub fn unpacked(files: &[(&str, &[u8])], task: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("subject")).unwrap();
    for (path, bytes) in files {
        write(folder.path(), &format!("subject/{path}"), bytes);
    }
    let task = json(task).with("instructions", json(r#"{"objective": "Fix it."}"#));
    write(folder.path(), "tasks/task.json", task.pretty());
    folder
}

pub fn package(files: &[(&str, &[u8])], task: &str) -> Package {
    pack(unpacked(files, task).path(), &[]).unwrap().package
}

pub fn options(profile: RunnerProfile) -> Options {
    Options {
        profile,
        platform: Platform::new("linux-x86_64"),
        ..Options::default()
    }
}

pub fn kernel(package: &Package, profile: RunnerProfile) -> ResidencyKernel {
    ResidencyKernel::new(package.catalog(), options(profile)).unwrap()
}

/// Scores a submission for the kernel's first task.
pub fn submit(kernel: &ResidencyKernel, finding: Json, patch: Option<&str>) -> Arc<EvaluationRun> {
    let session = kernel.start(&kernel.list_tasks().unwrap()[0]).unwrap();
    let run = RunResult::from_submission(finding, patch.map(str::to_owned));
    kernel.finalize(&session, Some(run)).unwrap()
}

pub fn state<'a>(episode: &'a EvaluationRun, signal: &str) -> &'a str {
    episode.receipt.document()["verification"][signal]
        .as_str()
        .unwrap()
}

/// The output folder, and the bundle in it.
pub fn published(episode: &EvaluationRun) -> (TempDir, PathBuf) {
    let output = tempfile::tempdir().unwrap();
    let bundle = Publisher::<Real>::new(Real, output.path())
        .publish(episode)
        .unwrap()
        .path;
    (output, bundle)
}
