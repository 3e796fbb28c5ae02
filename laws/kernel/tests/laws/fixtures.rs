//! The `retry` package, its variants, and the answers that laws give it.

use std::sync::{Arc, LazyLock};

pub use episode_fixtures::*;
use episode_kernel::check_confinement;
use episode_kernel::pack::pack;
use episode_kernel::{
    Catalog, EpisodeKernel, EvaluationRun, FinalizeError, Json, Refusal, ResidencyKernel,
    RunResult, RunnerProfile, Verifiers,
};
use racelaw::source::Source;
use tempfile::TempDir;

const TEST_PLAN: &str = r#"{
    "test_plan_version": "traaviis.test-plan.v2",
    "toolchain_profile": "residency.python-host.v1",
    "run_policy": {"runner_profile": "residency.trusted-local.v1"},
    "commands": [{
        "tool": "python3", "cwd": "src",
        "args": ["-B", "-c", "import retry; raise SystemExit(int(retry.may_retry(3)))"],
        "baseline": {"allowed_exit_codes": [1]}
    }]
}"#;

pub type Finalized = Result<Arc<EvaluationRun>, FinalizeError>;

/// The kernel's source, and that of the command.
pub fn source() -> Source {
    Source::read_all(["kernel/core/src", "kernel/cli/src"]).unwrap()
}

pub fn submission(name: &str) -> Option<RunResult> {
    let submission = &case(name)["submission"];
    Some(RunResult::from_submission(
        submission["finding"].clone(),
        submission["patch"].as_str().map(str::to_owned),
    ))
}

/// The answer that earns the whole reward.
pub fn answer() -> Option<RunResult> {
    static CORRECT: LazyLock<Option<RunResult>> = LazyLock::new(|| submission("correct"));
    CORRECT.clone()
}

/// The tests of these packages are our own, so a host that cannot confine them may still run them.
pub fn verifiers() -> Verifiers {
    if check_confinement().is_ok() {
        Verifiers::default()
    } else {
        Verifiers::default().unconfined()
    }
}

pub fn kernel_of(catalog: &Catalog, profile: RunnerProfile) -> ResidencyKernel {
    ResidencyKernel::new(catalog, options(profile)).unwrap()
}

/// A kernel that scores submissions for the package.
pub fn kernel() -> ResidencyKernel {
    kernel_of(RETRY.catalog(), RunnerProfile::Submission)
}

pub fn only_task(kernel: &impl EpisodeKernel) -> String {
    kernel.list_tasks().unwrap().remove(0)
}

/// Starts, finalizes and closes.
pub fn episode(
    kernel: &impl EpisodeKernel,
    task_id: &str,
    run: Option<RunResult>,
) -> Arc<EvaluationRun> {
    let session = kernel.start(task_id).unwrap();
    let episode = kernel.finalize(&session, run).unwrap();
    assert_eq!(kernel.close(&session), Ok(true));
    episode
}

#[track_caller]
pub fn refusal(finalized: &Finalized) -> &Refusal {
    match finalized {
        Ok(_) => panic!("finalize was to be refused, but gave an episode"),
        Err(error) => error
            .refusal()
            .expect("finalize was to be refused, but scored and failed"),
    }
}

/// `task`, with `signal` added to one list of its verifier plan.
fn planning(task: Json, list: &'static str, signal: &str) -> Json {
    let signals = task["verifier_plan"][list]
        .as_array()
        .unwrap()
        .iter()
        .cloned()
        .chain([signal.into()]);
    let signals = Json::array(signals);
    set(task, &["verifier_plan", list], signals)
}

/// The first task alone, requiring one more signal.
pub fn requiring(signal: &str) -> Catalog {
    first_task_alone(|task| planning(task, "required", signal))
}

/// The package with a test that the patch must fix, packed on disk, and the id of its first task.
pub fn retry_with_tests() -> (TempDir, String) {
    let folder = copy_of_retry();
    edit(&folder.path().join("reward.json"), |reward| {
        let tests = json(r#"{"verifier": "residency.tests.v1", "weight": 0.3}"#);
        set(
            set(reward, &["signals", "patch", "weight"], 0.3),
            &["signals", "tests"],
            tests,
        )
    });
    for task in files_under(&folder.path().join("tasks")) {
        edit(&task, |task| {
            planning(task, "required", "tests").with("test_plan", json(TEST_PLAN))
        });
    }
    pack(folder.path(), &[]).unwrap();
    let first = read_json(&folder.path().join("tasks/1.json"))["task_id"]
        .as_str()
        .unwrap()
        .to_owned();
    (folder, first)
}
