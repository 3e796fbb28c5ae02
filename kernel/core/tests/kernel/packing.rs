//! Sealing a folder into a package.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use episode_kernel::pack::pack;

use crate::world::{PACKAGE, copy_of_retry, edit, json, read_json, tested_by, unpacked, write};

#[test]
fn packing_a_package_changes_no_byte() {
    let copy = copy_of_retry();
    assert_eq!(pack(copy.path(), &[]).unwrap().warnings, [""; 0]);
    for path in [
        "environment.json",
        "reward.json",
        "snapshot.json",
        "tasks/1.json",
    ] {
        assert_eq!(
            fs::read(copy.path().join(path)).unwrap(),
            fs::read(format!("{PACKAGE}/{path}")).unwrap(),
            "{path}"
        );
    }
}

#[test]
fn splits_follow_an_edited_task_and_come_from_folders() {
    let copy = copy_of_retry();
    write(copy.path(), "subject/new", "");
    write(
        copy.path(),
        "tasks/train/3.json",
        r#"{"instructions": {"objective": "Third."}}"#,
    );
    let package = pack(copy.path(), &[]).unwrap().package;
    let id = |path| {
        read_json(&copy.path().join(path))["task_id"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let ids = |split| {
        package
            .split(split)
            .unwrap()
            .tasks()
            .map(|task| task.id().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (ids("test"), ids("train"), ids("all").len()),
        (vec![id("tasks/1.json")], vec![id("tasks/train/3.json")], 3)
    );
}

#[test]
fn test_files_are_protected_binary_files_marked_and_clutter_excluded() {
    let files: [(&str, &[u8]); 5] = [
        ("a.py", b""),
        ("test_[a].py", b""),
        ("tests/data", b"\xff"),
        ("__pycache__/a.pyc", b""),
        ("big.log", b""),
    ];
    let folder = unpacked(&files, &tested_by("true"));
    pack(folder.path(), &["*.log".to_owned()]).unwrap();
    let (task, snapshot) = (
        read_json(&folder.path().join("tasks/task.json")),
        read_json(&folder.path().join("snapshot.json")),
    );
    assert_eq!(
        task["test_plan"]["protected_paths"],
        json(r#"["test_[[]a].py", "tests/data"]"#)
    );
    assert_eq!(snapshot["binary_paths"], json(r#"["tests/data"]"#));
    assert_eq!(
        snapshot["exclusions"],
        json(r#"["*.log", "*__pycache__/*"]"#)
    );
}

#[test]
fn a_folder_with_a_fault_is_left_as_it_was() {
    let folder = unpacked(&[], r#"{"test_plan": {"commands": []}}"#);
    let task = folder.path().join("tasks/task.json");
    let written = fs::read(&task).unwrap();
    let failure = || pack(folder.path(), &[]).unwrap_err().to_string();
    assert_eq!(
        failure(),
        "`tasks/task.json`: bad test_plan: `test_plan.commands` must be a list of one or more"
    );
    assert_eq!(
        (
            fs::read(&task).unwrap(),
            fs::read_dir(folder.path()).unwrap().count()
        ),
        (written, 2)
    );

    edit(&task, |_| json("{}"));
    assert!(failure().contains("does not say what to do"));
    write(
        folder.path(),
        "tasks/task.json",
        r#"{"instructions": {"objective": " "}}"#,
    );
    assert!(failure().contains("does not say what to do"));
    symlink("elsewhere", folder.path().join("subject/link")).unwrap();
    assert!(failure().starts_with("`subject/link` is a link"));
    write(
        folder.path(),
        "tasks/task.json",
        r#"{"test_plan": {}, "test_plan": null}"#,
    );
    assert!(failure().contains("a repeated key"));
}

#[test]
fn a_folder_that_would_not_open_as_a_package_is_not_written_to() {
    let (linked, misnamed) = (unpacked(&[], "{}"), unpacked(&[], "{}"));
    let rename = |root: &Path, from, to| fs::rename(root.join(from), root.join(to)).unwrap();
    rename(linked.path(), "subject", "source");
    symlink("source", linked.path().join("subject")).unwrap();
    rename(misnamed.path(), "tasks/task.json", r"tasks/a\b.json");
    for (folder, culprit) in [(linked, "`subject`"), (misnamed, r"`tasks/a\b.json`")] {
        let failure = pack(folder.path(), &[]).unwrap_err().to_string();
        assert!(failure.starts_with(culprit), "{failure}");
        assert!(!folder.path().join("snapshot.json").exists());
    }
}

#[test]
fn a_misspelled_signal_is_laid_at_the_rewards_door() {
    let folder = unpacked(&[], "{}");
    let reward = r#"{"signals": {"patch": {"weight": 1}},
                     "caps": [{"when": {"signal": "path", "state": "fail"}, "reward_max": 0}]}"#;
    write(folder.path(), "reward.json", reward);
    assert_eq!(
        pack(folder.path(), &[]).unwrap().warnings,
        ["`reward.json` has a cap on `path`, which is not among its `signals`"]
    );
    write(
        folder.path(),
        "reward.json",
        reward.replace("patch", "Patch"),
    );
    let failure = pack(folder.path(), &[]).unwrap_err().to_string();
    assert!(
        failure.starts_with("[SIGNAL_ID] reward.json: "),
        "{failure}"
    );
}

#[test]
fn a_key_that_nothing_reads_is_pointed_out() {
    let task = r#"{"Termination": {}, "test_plan": {"commands": [{"argv": ["true"], "baseline": {}}], "protected_paths": []}}"#;
    let warnings = pack(unpacked(&[], task).path(), &[]).unwrap().warnings;
    let keys = ["Termination", "test_plan.commands[0].baseline"];
    assert_eq!(
        warnings,
        keys.map(|key| format!("`tasks/task.json` has a key `{key}`, which nothing reads"))
    );
}

#[test]
fn a_key_that_nothing_reads_is_pointed_out_at_any_depth() {
    let folder = unpacked(&[], "{}");
    let reward = r#"{"signals": {"patch": {"weight": 1, "Verifier": "x"}},
        "caps": [{"when": {"signal": "patch", "state": "fail", "unless": 1}, "reward_max": 0, "min": 0}]}"#;
    write(folder.path(), "reward.json", reward);
    let task = r#"{"instructions": {"objective": "Fix it.", "hint": "Line 2."}}"#;
    write(folder.path(), "tasks/task.json", task);
    let unread = [
        ("reward.json", "signals.patch.Verifier"),
        ("reward.json", "caps[0].min"),
        ("reward.json", "caps[0].when.unless"),
        ("tasks/task.json", "instructions.hint"),
    ];
    assert_eq!(
        pack(folder.path(), &[]).unwrap().warnings,
        unread.map(|(file, key)| format!("`{file}` has a key `{key}`, which nothing reads"))
    );
}

#[test]
fn a_task_that_could_never_be_scored_is_pointed_out() {
    let tested = |fields| format!(r#"{{"test_plan": {{"protected_paths": [], {fields}}}}}"#);
    for (task, cause) in [
        (
            tested(r#""commands": [{"tool": "Python3"}]"#),
            "to run `Python3`",
        ),
        (
            tested(r#""commands": [{"tool": "node"}], "toolchain_profile": "node""#),
            "not `node`",
        ),
        (
            r#"{"agent_run_policy": {"network": "none"}}"#.to_owned(),
            "network` must be unrestricted",
        ),
    ] {
        let warnings = pack(unpacked(&[], &task).path(), &[]).unwrap().warnings;
        assert!(
            matches!(&warnings[..], [only] if only.contains(cause)),
            "{warnings:?}"
        );
    }
}

#[test]
fn text_that_is_sealed_as_binary_is_pointed_out_once() {
    let folder = unpacked(&[("notes", b"caf\xe9\n"), ("logo", b"\xff\0")], "{}");
    let warnings = || pack(folder.path(), &[]).unwrap().warnings;
    let sealed = "`subject/notes` is sealed as binary, and cannot be cited or patched";
    assert_eq!(warnings(), [format!("{sealed}: it is not UTF-8")]);
    assert_eq!(warnings(), [""; 0]);
    write(folder.path(), "subject/notes", "café\n");
    assert_eq!(
        warnings(),
        [format!(
            "{sealed}: `snapshot.json` lists it in `binary_paths`"
        )]
    );
}

#[test]
fn a_task_that_is_listed_outside_the_tasks_folder_is_not_dropped() {
    let copy = copy_of_retry();
    let manifest = copy.path().join("environment.json");
    let listed = fs::read_to_string(&manifest).unwrap();
    fs::write(&manifest, listed.replace("tasks/2.json", "tasks-2.json")).unwrap();
    fs::rename(
        copy.path().join("tasks/2.json"),
        copy.path().join("tasks-2.json"),
    )
    .unwrap();
    let failure = pack(copy.path(), &[]).unwrap_err().to_string();
    assert!(failure.contains("in another way"), "{failure}");
}
