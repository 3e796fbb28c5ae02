//! Opening packages, and admitting tasks.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use episode_kernel::identity::{REWARD, SNAPSHOT, TASK, environment_id, hash};
use episode_kernel::package::Body;
use episode_kernel::{
    Catalog, EpisodeKernel, Json, Options, Package, ResidencyKernel, RunnerProfile, Subject,
};

use crate::world::{RETRY, chmod, copy_of_retry, edit, json, options, read_json, write};

fn opened(change: impl FnOnce(&Path)) -> &'static str {
    let copy = copy_of_retry();
    change(copy.path());
    Package::open(copy.path()).map_or_else(|refusal| refusal.code(), |_| "opens")
}

fn set(root: &Path, file: &str, key: &'static str, value: &str) {
    edit(&root.join(file), |document| document.with(key, json(value)));
}

fn reseal_manifest(root: &Path, key: &'static str, value: Json) {
    edit(&root.join("environment.json"), |manifest| {
        let manifest = manifest.with(key, value);
        let id = environment_id(&manifest);
        manifest.with("env_id", id)
    });
}

/// Makes the first task, changed, the only one.
fn reseal_task(root: &Path, key: &'static str, value: &str) {
    edit(&root.join("tasks/1.json"), |task| {
        TASK.seal(task.with(key, json(value)))
    });
    let id = read_json(&root.join("tasks/1.json"))["task_id"].clone();
    reseal_manifest(
        root,
        "tasks",
        Json::array([json(r#"{"path": "tasks/1.json"}"#).with("task_id", id)]),
    );
    reseal_manifest(root, "splits", json("{}"));
}

fn reseal_snapshot(root: &Path, key: &'static str, value: &str) {
    edit(&root.join("snapshot.json"), |snapshot| {
        SNAPSHOT.seal(snapshot.with(key, json(value)))
    });
    let id = read_json(&root.join("snapshot.json"))["snapshot_id"].clone();
    reseal_manifest(
        root,
        "subject",
        read_json(&root.join("environment.json"))["subject"]
            .clone()
            .with("snapshot_id", id),
    );
}

#[test]
fn each_fault_of_a_document_has_its_code() {
    let remove = |file: &'static str| move |root: &Path| fs::remove_file(root.join(file)).unwrap();
    assert_eq!(opened(remove("environment.json")), "ENV_MISSING");
    assert_eq!(
        opened(|root| write(root, "environment.json", "[]")),
        "ENV_MALFORMED"
    );
    assert_eq!(opened(remove("reward.json")), "REOPEN_REWARD");
    assert_eq!(opened(remove("tasks/2.json")), "REOPEN_TASK");
    assert_eq!(
        opened(|root| write(root, "snapshot.json", "NaN")),
        "REOPEN_SUBJECT"
    );
    for (file, key, value, code) in [
        (
            "environment.json",
            "substrate_profile",
            r#""trvm.world.v1""#,
            "SUBSTRATE_NOT_EVALUABLE",
        ),
        (
            "environment.json",
            "substrate_profile",
            "null",
            "UNKNOWN_SUBSTRATE",
        ),
        (
            "environment.json",
            "rewards",
            r#"[{"path": "../reward.json", "reward_id": ""}]"#,
            "ENV_MALFORMED",
        ),
        (
            "environment.json",
            "splits",
            r#"{"all": ["b", "a"]}"#,
            "MANIFEST_NONCANONICAL",
        ),
        ("environment.json", "splits", "{}", "REOPEN_ENV_ID"),
        (
            "environment.json",
            "description",
            r#""not covered""#,
            "opens",
        ),
        ("reward.json", "floors", "null", "REOPEN_REWARD_ID"),
        ("tasks/1.json", "task_id", "null", "REOPEN_TASK_ID"),
        ("snapshot.json", "base_revision", "1", "REOPEN_SUBJECT_ID"),
    ] {
        assert_eq!(
            opened(|root| set(root, file, key, value)),
            code,
            "{file}: {key}"
        );
    }
}

#[test]
fn a_task_may_need_nothing_that_the_package_lacks() {
    for (key, value, code) in [
        ("reward_id", r#""rew-other""#, "CLOSURE_REWARD"),
        ("subject", "{}", "CLOSURE_SUBJECT_BINDING"),
        (
            "verifier_plan",
            r#"{"required": ["tests"]}"#,
            "CLOSURE_VERIFIER",
        ),
        (
            "verifier_plan",
            r#"{"required": ["patch"], "not_applicable": ["patch"]}"#,
            "CLOSURE_VERIFIER",
        ),
        ("test_plan", "{}", "CLOSURE_RUN_POLICY"),
    ] {
        assert_eq!(opened(|root| reseal_task(root, key, value)), code);
    }
    assert_eq!(
        opened(|root| reseal_manifest(root, "splits", json(r#"{"all": ["task-other"]}"#))),
        "CLOSURE_SPLIT"
    );
}

#[test]
fn the_subject_is_exactly_the_sealed_files() {
    let file = "subject/src/retry.py";
    assert_eq!(
        opened(|root| write(root, file, "changed")),
        "REOPEN_SUBJECT_BYTES"
    );
    assert_eq!(
        opened(|root| write(root, "subject/extra", "")),
        "REOPEN_SUBJECT_BYTES"
    );
    assert_eq!(
        opened(|root| fs::remove_file(root.join(file)).unwrap()),
        "REOPEN_SUBJECT_BYTES"
    );
    assert_eq!(
        opened(|root| chmod(&root.join(file), 0o654)),
        "REOPEN_SUBJECT_BYTES"
    );
    assert_eq!(
        opened(|root| write(root, file, [0xff])),
        "ADMISSION_SUBJECT"
    );
    assert_eq!(
        opened(|root| reseal_snapshot(root, "file_modes", r#"{"src/retry.py": "0600"}"#)),
        "SUBJECT_MODE_NONCANONICAL"
    );
    assert_eq!(
        opened(|root| reseal_snapshot(root, "files", r#"{"../reward.json": ""}"#)),
        "ADMISSION_SUBJECT"
    );
}

#[test]
fn no_link_is_followed() {
    for (path, code) in [
        ("reward.json", "REOPEN_REWARD"),
        ("tasks", "REOPEN_TASK"),
        ("subject", "REOPEN_SUBJECT_BYTES"),
        ("subject/src/retry.py", "REOPEN_SUBJECT_BYTES"),
    ] {
        let link = |root: &Path| {
            fs::rename(root.join(path), root.join("moved")).unwrap();
            symlink(root.join("moved"), root.join(path)).unwrap();
        };
        assert_eq!(opened(link), code);
    }
}

#[test]
fn a_checkout_with_another_umask_or_other_line_ends_opens() {
    let checked_out = |root: &Path| {
        for path in ["environment.json", "tasks/1.json", "subject/src/retry.py"] {
            write(
                root,
                path,
                fs::read_to_string(root.join(path))
                    .unwrap()
                    .replace('\n', "\r\n"),
            );
            chmod(&root.join(path), 0o664);
        }
    };
    assert_eq!(opened(checked_out), "opens");
}

#[test]
fn a_split_holds_its_own_tasks() {
    let package = &*RETRY;
    assert_eq!(package.split("test").unwrap().tasks().len(), 1);
    assert_eq!(
        package
            .split(package.default_split())
            .unwrap()
            .tasks()
            .len(),
        2
    );
    assert_eq!(package.split("train").unwrap_err().code(), "SPLIT_UNKNOWN");
}

/// Starts a task of these fields, on a subject that is sealed as one file `f` of `x`.
fn started(task: &str, reward: &str, text: &str, profile: RunnerProfile) -> &'static str {
    let snapshot = Json::object([("files", Json::object([("f", hash(b"x").into())]))]);
    let mut bound = Json::object([("reward_id", REWARD.id_of(&json(reward)).into())]);
    bound = bound.with(
        "subject",
        Json::object([("snapshot_id", SNAPSHOT.id_of(&snapshot).into())]),
    );
    for (key, value) in json(task).as_object().unwrap().iter() {
        bound = bound.with(key.to_owned(), value.clone());
    }
    let subject = Subject::new(snapshot, [("f".to_owned(), Body::Text(text.into()))].into());
    let catalog = Catalog::of_one_task(bound, json(reward), subject).unwrap();
    let kernel: ResidencyKernel = ResidencyKernel::new(&catalog, options(profile)).unwrap();
    let started = kernel.start(&kernel.list_tasks().unwrap()[0]);
    assert_eq!(kernel.open_sessions().len(), usize::from(started.is_ok()));
    started.map_or_else(|refusal| refusal.code(), |_| "starts")
}

#[test]
fn start_refuses_what_scoring_could_not_read() {
    let plain = r#"{"signals": {}}"#;
    let offline = r#"{"agent_run_policy": {"network": "disabled"}}"#;
    for (task, reward, code) in [
        ("{}", plain, "starts"),
        (
            r#"{"agent_run_policy": {"timeout_seconds": "5"}}"#,
            plain,
            "DOCUMENT_MALFORMED",
        ),
        (
            r#"{"agent_run_policy": {"result_path": "../r"}}"#,
            plain,
            "DOCUMENT_MALFORMED",
        ),
        (
            "{}",
            r#"{"signals": {"patch": {"weight": "1"}}}"#,
            "DOCUMENT_MALFORMED",
        ),
        (
            "{}",
            r#"{"signals": {"a": {"weight": 1e308}, "b": {"weight": 1e308}}}"#,
            "DOCUMENT_MALFORMED",
        ),
        (
            "{}",
            r#"{"signals": {"patch\n": {"weight": 1}}}"#,
            "SIGNAL_ID",
        ),
        (r#"{"task_id": "task-other"}"#, plain, "ADMISSION_ID"),
        (r#"{"reward_id": "rew-other"}"#, plain, "ADMISSION_BINDING"),
        (offline, plain, "POLICY_UNSUPPORTED"),
    ] {
        assert_eq!(
            started(task, reward, "x", RunnerProfile::Local),
            code,
            "{task} {reward}"
        );
    }
    assert_eq!(
        started("{}", plain, "y", RunnerProfile::Local),
        "ADMISSION_SUBJECT"
    );
    assert_eq!(
        started(offline, plain, "x", RunnerProfile::Submission),
        "starts"
    );
}

#[test]
fn a_full_table_refuses_until_a_session_is_closed() {
    let package = &*RETRY;
    let kernel: ResidencyKernel = ResidencyKernel::new(
        package.catalog(),
        Options {
            session_limit: 1,
            ..Options::default()
        },
    )
    .unwrap();
    let task = &kernel.list_tasks().unwrap()[0];
    let first = kernel.start(task).unwrap();
    assert_eq!(
        kernel.start(task).unwrap_err().to_string(),
        "[SESSION_LIMIT] the limit on open sessions, 1, is reached"
    );
    kernel.close(&first).unwrap();
    kernel.start(task).unwrap();
}
