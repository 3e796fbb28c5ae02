//! Diffs written by hand.

use std::collections::BTreeMap;

use episode_kernel::diff::{DiffError, apply};
use episode_kernel::package::Body;
use episode_kernel::{Json, Subject};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::world::{creating, seeded};

pub type Files = BTreeMap<String, String>;

pub fn patched(files: &Files, diff: &str) -> Result<Files, DiffError> {
    let text = files
        .iter()
        .map(|(path, text)| (path.clone(), Body::Text(text.as_str().into())));
    let subject = Subject::new(
        Json::Null,
        text.chain([("logo".to_owned(), Body::Binary([0xff].into()))])
            .collect(),
    );
    let tree = apply(diff, &subject)?;
    Ok(tree
        .files()
        .filter_map(|file| Some((file.path.to_owned(), file.body.text()?.to_owned())))
        .collect())
}

fn with_f(source: &str, diff: &str) -> Result<Files, DiffError> {
    patched(
        &Files::from([("f".into(), source.into()), ("d/g".into(), "g\n".into())]),
        diff,
    )
}

fn hunks(source: &str, hunks: &str) -> Result<String, DiffError> {
    with_f(source, &format!("--- a/f\n+++ b/f\n{hunks}")).map(|files| files["f"].clone())
}

#[test]
fn hunks_give_what_they_mean() {
    for (source, diff, result) in [
        ("a\nb\n", "@@ -1,0 +2 @@\n+x\n", "a\nx\nb\n"),
        ("a\n", "@@ -0,0 +1 @@\n+x\n", "x\na\n"),
        ("a\n", "@@ -9,0 +2 @@\n+x\n", "a\nx\n"),
        ("", "@@ -0,0 +1 @@\n+x\n", "x\n"),
        ("a\n", "@@ -1 +0,0 @@\n-a\n", ""),
        ("a\n\nb\n", "@@ -1,3 +1,3 @@\n a\n\n-b\n+c\n", "a\n\nc\n"),
        (
            "a",
            "@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n",
            "a\n",
        ),
        (
            "a\n",
            "@@ -1 +1 @@\n-a\n+a\n\\ No newline at end of file\n",
            "a",
        ),
        ("a\nb", "@@ -1 +1 @@\n-a\n+x", "x\nb"),
        ("-- x\n", "@@ -1 +1 @@\n--- x\n+++ y\n", "++ y\n"),
        (
            "a\nb\n",
            "@@ -1 +1 @@\n-a\n+x\n\n\n@@ -2 +2 @@ any\n-b\n+y\n-- \n2.40\n",
            "x\ny\n",
        ),
        ("a\n", "@@ -1 +1 @@\n-a\n+x\r\n", "x\r\n"),
        ("a\n", "@@ -1 +1 @@\n-a\r\n+x\r\n", "x\n"),
    ] {
        assert_eq!(hunks(source, diff).as_deref(), Ok(result), "{diff}");
    }
}

#[test]
fn a_hunk_that_does_not_fit_exactly_fails() {
    for diff in [
        "",
        "@@ -2 +2 @@\n-a\n+x\n",
        "@@ -1,2 +1,2 @@\n-a\n+x\n",
        "@@ -1 +1 @@\n-a\n+x\n+y\n",
        "@@ -1 +1 @@\n-a\n+x\nthanks\n",
        "@@ -2 +2 @@\n-b\n+y\n@@ -1 +1 @@\n-a\n+x\n",
        "@@ -1 +1 @@\n-a\n+x\n\n@@ -2 +2 @@\n-stale\n+y\n",
        "@@ -1 +1 @@\n-a\n+x\n\nand\n@@ -2 +2 @@\n-b\n+y\n",
        "@@ -99999999999999999999999,1 +1,1 @@\n-a\n+x\n",
    ] {
        assert!(hunks("a\nb\n", diff).is_err(), "{diff}");
    }
    assert!(
        hunks("", "@@ -1 +1 @@\n-\n+x\n").is_err(),
        "an empty file has no line"
    );
}

#[test]
fn a_diff_saved_on_windows_applies() {
    let diff = "\u{feff}--- a/f\t2024-01-01\r\n+++ b/f\r\n@@ -1 +1 @@\r\n-a\r\n+x\r\n";
    assert_eq!(with_f("a\n", diff).unwrap()["f"], "x\n");
}

#[test]
fn text_that_changes_no_file_fails() {
    for diff in [
        "hello",
        "diff --git a/logo b/logo\nBinary files a/logo and b/logo differ\n",
        "@@ -1 +1 @@\n-a\n+x\n",
    ] {
        assert_eq!(with_f("a\n", diff), Err(DiffError::NoSection));
    }
}

#[test]
fn a_diff_whose_tree_cannot_exist_fails() {
    let failure = |diff: &str| with_f("a\nb\n", diff).unwrap_err();
    assert_eq!(failure(&creating("f", "x")), DiffError::Exists("f".into()));
    assert_eq!(
        failure(&creating("f/x", "x")),
        DiffError::FileAndFolder("f".into())
    );
    assert_eq!(
        failure(&creating("d", "x")),
        DiffError::FileAndFolder("d".into())
    );
    assert_eq!(
        failure(&(creating("n/x", "x") + &creating("n", "x"))),
        DiffError::FileAndFolder("n".into())
    );
    assert_eq!(
        failure(&creating("n", "x").repeat(2)),
        DiffError::ChangedTwice("n".into())
    );
    assert_eq!(
        failure("--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n"),
        DiffError::LinesLeft("f".into())
    );
    assert_eq!(
        failure("--- a/logo\n+++ b/logo\n@@ -0,0 +1 @@\n+x\n"),
        DiffError::NoSource("logo".into())
    );
    for diff in [
        &creating("../x", "x"),
        &creating(&"n".repeat(300), "x"),
        "--- /dev/null\n+++ \"b/\\000\"\n@@ -0,0 +1 @@\n+x\n",
        "--- /dev/null\n+++ /dev/null\n@@ -0,0 +1 @@\n+x\n",
        "--- a/f\n+++ b/other\n@@ -1 +1 @@\n-a\n+x\n",
        "--- a/f\nno second name\n",
    ] {
        assert!(
            matches!(failure(diff), DiffError::Malformed { .. }),
            "{diff}"
        );
    }
}

#[test]
fn copies_cannot_multiply_a_file_past_the_limit() {
    let copies: String = (0..300)
        .map(|n| format!("diff --git a/f b/{n}\ncopy from f\ncopy to {n}\n"))
        .collect();
    assert_eq!(
        with_f(&"x".repeat(1 << 20), &copies),
        Err(DiffError::TooLarge)
    );
}

#[test]
fn any_jumble_of_diff_lines_fails_or_gives_a_tree_that_a_disk_can_hold() {
    let lines = [
        "--- a/f\n+++ b/f",
        "--- /dev/null\n+++ b/f/x",
        "--- /dev/null\n+++ b/d",
        "--- a/f\n+++ /dev/null",
        "--- \"a/\\",
        "diff --git a/f b/f",
        "diff --git a/d b/d\nnew file mode 100644",
        "diff --git é",
        "deleted file mode 100644",
        "diff --git a/f b/d/g/h\nrename from f\nrename to d/g/h",
        "diff --git a/d/g b/d\nrename from d/g\nrename to d",
        "copy from f",
        "@@ -1 +1 @@",
        "@@ -0,0 +1 @@\n+é",
        "@@ -1 +0,0 @@\n-a",
        "-a",
        "+x",
        " a",
        "",
        "\\",
        "é\r",
    ];
    let property = |picked: Vec<&str>| {
        if let Ok(files) = with_f("a\n", &picked.join("\n")) {
            let is_folder = |path: &String| {
                files
                    .keys()
                    .any(|other| other.starts_with(&format!("{path}/")))
            };
            prop_assert!(!files.keys().any(is_folder));
        }
        Ok(())
    };
    seeded(5000)
        .run(&vec(prop::sample::select(lines.to_vec()), 0..6), property)
        .unwrap();
}
