//! Packages, kernels and answers for the tests.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use episode_kernel::pack::pack;
use episode_kernel::{
    EpisodeKernel, EvaluationRun, Json, Options, Package, Platform, Publisher, ResidencyKernel,
    RunResult, RunnerProfile, Verifiers,
};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use racelaw_seams::{Exit, Processes, Real};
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

/// A seeded runner that keeps no files.
pub fn seeded(cases: u32) -> TestRunner {
    let config = Config {
        cases,
        failure_persistence: None,
        ..Config::default()
    };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
}

/// Rewrites a JSON file.
pub fn edit(file: &Path, change: impl FnOnce(Json) -> Json) {
    fs::write(file, change(read_json(file)).pretty()).unwrap();
}

pub fn chmod(file: &Path, mode: u32) {
    fs::set_permissions(file, fs::Permissions::from_mode(mode)).unwrap();
}

/// A task whose one test is `script`.
pub fn tested_by(script: &str) -> String {
    let command = Json::object([("argv", Json::array(["sh", "-c", script]))]);
    Json::object([(
        "test_plan",
        Json::object([("commands", Json::array([command]))]),
    )])
    .canonical()
}

/// A diff that creates a file of one line.
pub fn creating(path: &str, line: &str) -> String {
    format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{line}\n")
}

pub fn detail<'a>(episode: &'a EvaluationRun, signal: &str) -> &'a Json {
    &episode.artifacts.as_ref().unwrap().evidence[signal].detail
}

/// Real processes, counted.
#[derive(Default)]
pub struct Counted(AtomicUsize);

impl Counted {
    pub fn runs(&self) -> usize {
        self.0.load(Ordering::SeqCst)
    }
}

impl Processes for Counted {
    fn find(&self, name: &OsStr) -> Option<PathBuf> {
        Real.find(name)
    }

    fn run(
        &self,
        command: Command,
        limit: Duration,
        out: &mut dyn Write,
        err: &mut dyn Write,
    ) -> io::Result<Exit> {
        self.0.fetch_add(1, Ordering::SeqCst);
        Real.run(command, limit, out, err)
    }
}

pub fn kernel_with(package: &Package, verifiers: Verifiers) -> ResidencyKernel {
    ResidencyKernel::new(
        package.catalog(),
        Options {
            verifiers,
            ..options(RunnerProfile::Submission)
        },
    )
    .unwrap()
}
