//! Sealing a folder into a package.

use std::fs;
use std::os::unix::fs::symlink;

use episode_kernel::pack::pack;

use crate::world::{copy_of_retry, edit, json, read_json, retry, tested_by, unpacked, write};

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
            fs::read(retry("package").join(path)).unwrap(),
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
    symlink("elsewhere", folder.path().join("subject/link")).unwrap();
    assert!(failure().starts_with("`subject/link` is a link"));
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
