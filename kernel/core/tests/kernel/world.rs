//! Packages, kernels and answers for the tests.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;

pub use episode_fixtures::*;
use episode_kernel::pack::pack;
use episode_kernel::{
    EpisodeKernel, EvaluationRun, Json, Options, Package, ResidencyKernel, RunResult,
    RunnerProfile, Verifiers,
};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use tempfile::TempDir;

/// A folder with these subject files and one task, which has these fields beside its objective.
pub fn unpacked(files: &[(&str, &[u8])], task: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("subject")).unwrap();
    for (path, bytes) in files {
        write(folder.path(), format!("subject/{path}"), bytes);
    }
    let task = json(task).with("instructions", json(r#"{"objective": "Fix it."}"#));
    write(folder.path(), "tasks/task.json", task.pretty());
    folder
}

pub fn package(files: &[(&str, &[u8])], task: &str) -> Package {
    pack(unpacked(files, task).path(), &[]).unwrap().package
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

/// A seeded runner that keeps no files.
pub fn seeded(cases: u32) -> TestRunner {
    let config = Config {
        cases,
        failure_persistence: None,
        ..Config::default()
    };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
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
