//! Diffs written by git.

use std::path::Path;
use std::process::Command;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;

use crate::diffs::{Files, patched};
use crate::world::{seeded, write};

fn git(repository: &Path, args: &[&str]) -> String {
    let mut git = Command::new("git");
    git.args(args)
        .current_dir(repository)
        .env_clear()
        .env("GIT_CONFIG_NOSYSTEM", "1");
    let output = git
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .output()
        .expect("git runs");
    assert!(output.status.success(), "git {args:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// What `git diff` prints between two trees, for each set of flags.
fn git_diffs(old: &Files, new: &Files, flags: &[&[&str]]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    git(root, &["init", "-q", "--template="]);
    let [old, new] = [("old", old), ("new", new)].map(|(side, files)| {
        std::fs::create_dir(root.join(side)).unwrap();
        files
            .iter()
            .for_each(|(path, text)| write(&root.join(side), path, text));
        git(root, &["--work-tree", side, "add", "-A"]);
        git(root, &["write-tree"]).trim().to_owned()
    });
    flags
        .iter()
        .map(|flags| git(root, &[&["diff"], *flags, &[&old, &new]].concat()))
        .collect()
}

fn files(entries: &[(&str, &str)]) -> Files {
    entries
        .iter()
        .map(|(path, text)| (path.to_string(), text.to_string()))
        .collect()
}

#[test]
fn renames_copies_and_empty_files_are_applied() {
    let long = "1\n2\n3\n4\n5\n6\n7\n8\n";
    let old = files(&[
        ("old name", "moved\n"),
        ("source", long),
        ("gone", ""),
        ("was a file", "x\n"),
    ]);
    let (copy, changed) = (format!("{long}copy\n"), format!("changed\n{long}"));
    let new = files(&[
        ("né \"w\"", "moved\n"),
        ("source", &changed),
        ("the copy", &copy),
        ("was a file/y", "y\n"),
    ]);
    let diff = &git_diffs(&old, &new, &[&["-C"]])[0];
    assert!(
        ["rename from", "copy from", "deleted file", "\\303"]
            .iter()
            .all(|form| diff.contains(form)),
        "{diff}"
    );
    assert_eq!(patched(&old, diff), Ok(new));
}

#[test]
fn whatever_git_prints_turns_the_old_tree_into_the_new() {
    let line = select(vec![
        "a",
        "b",
        "c",
        "",
        " ",
        "-- x",
        "++ y",
        "@@ -1 +1 @@",
        "\\",
        "diff --git a/x b/x",
        "µ",
    ]);
    let text = (vec(line, 0..14), any::<bool>())
        .prop_map(|(lines, ended)| lines.join("\n") + if ended { "\n" } else { "" });
    let path = select(vec![
        "f",
        "a/f",
        "b/a b",
        "é.txt",
        "tab\there",
        "q\"uote",
        "x b/x",
    ])
    .prop_map(str::to_owned);
    let tree = || btree_map(path.clone(), text.clone(), 0..6);
    let property = |(old, new): (Files, Files)| {
        prop_assume!(old != new);
        for diff in git_diffs(
            &old,
            &new,
            &[
                &[],
                &["-U0", "--no-renames"],
                &["-U1", "-C10%", "--find-copies-harder"],
            ],
        ) {
            prop_assert_eq!(patched(&old, &diff), Ok(new.clone()), "{}", diff);
            prop_assert_eq!(
                patched(&old, &diff.replace('\n', "\r\n")),
                Ok(new.clone()),
                "{}",
                diff
            );
        }
        Ok(())
    };
    seeded(60).run(&(tree(), tree()), property).unwrap();
}
