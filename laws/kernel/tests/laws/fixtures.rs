//! The `retry` package, its variants, and the answers that laws give it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use episode_kernel::identity::TASK;
use episode_kernel::pack::pack;
use episode_kernel::runner::check_confinement;
use episode_kernel::{
    Catalog, EpisodeKernel, EvaluationRun, FinalizeError, Json, Options, Package, Platform,
    Publisher, Refusal, ResidencyKernel, RunResult, RunnerProfile, Subject, Task, Verifiers,
};
use racelaw::seams::Real;
use racelaw::source::Source;
use tempfile::TempDir;

/// The first task of the package.
pub const TASK_ID: &str = "task-b047ec847bf1af74676b8c99d845392b4df931eda74c92296f3011785a36b905";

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

pub static RETRY: LazyLock<Package> =
    LazyLock::new(|| Package::open(&fixture("package")).expect("the package opens"));
static EXPECTED: LazyLock<Json> = LazyLock::new(|| read_json(&fixture("expected.json")));

pub type Finalized = Result<Arc<EvaluationRun>, FinalizeError>;

fn fixture(path: &str) -> PathBuf {
    Path::new("../../fixtures/retry").join(path)
}

pub fn json(text: &str) -> Json {
    text.parse().expect("the law's own JSON is well formed")
}

pub fn read_json(file: &Path) -> Json {
    Json::parse(&fs::read(file).unwrap()).unwrap()
}

pub fn edit(file: &Path, change: impl FnOnce(Json) -> Json) {
    fs::write(file, change(read_json(file)).pretty()).unwrap();
}

/// `document`, with the value at a path of keys replaced.
pub fn set(document: Json, path: &[&'static str], value: impl Into<Json>) -> Json {
    let Some((key, rest)) = path.split_first() else {
        return value.into();
    };
    let inner = set(document[*key].clone(), rest, value);
    document.with(*key, inner)
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                files_under(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

/// The kernel's source, and that of the command.
pub fn source() -> Source {
    Source::read_all(["kernel/core/src", "kernel/cli/src"]).unwrap()
}

/// A frozen submission, with its receipt.
pub fn case(name: &str) -> &'static Json {
    let mut cases = EXPECTED["cases"].as_array().unwrap().iter();
    cases
        .find(|case| case["name"].as_str() == Some(name))
        .unwrap()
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

pub fn options(profile: RunnerProfile) -> Options {
    Options {
        profile,
        platform: Platform::new("linux-x86_64"),
        ..Options::default()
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

/// The output folder, and the bundle in it.
pub fn published(episode: &EvaluationRun) -> (TempDir, PathBuf) {
    let output = tempfile::tempdir().unwrap();
    let bundle = Publisher::<Real>::new(Real, output.path())
        .publish(episode)
        .unwrap()
        .path;
    (output, bundle)
}

pub fn first_task() -> &'static Task {
    RETRY.catalog().task(TASK_ID).unwrap()
}

pub fn subject() -> Subject {
    let subject = first_task().subject();
    Subject::new(subject.snapshot().clone(), subject.content().clone())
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
    let task = TASK.seal(planning(
        first_task().document().clone(),
        "required",
        signal,
    ));
    Catalog::of_one_task(task, first_task().reward().clone(), subject()).unwrap()
}

/// The package with a test that the patch must fix, packed on disk, and the id of its first task.
pub fn retry_with_tests() -> (TempDir, String) {
    let (original, folder) = (fixture("package"), tempfile::tempdir().unwrap());
    for file in files_under(&original) {
        let copy = folder.path().join(file.strip_prefix(&original).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(file, copy).unwrap();
    }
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
