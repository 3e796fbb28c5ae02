//! Replaying bundles that have been tampered with.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use episode_kernel::bundle::{Outcome, replay};
use episode_kernel::{Json, State, Verifiers};

use crate::scoring::rewarded;
use crate::world::{
    Recorded, chmod, creating, edit, files_under, json, judging, kernel_with, package, published,
    reseal, submit, tested_by, write,
};

fn tested_bundle() -> (tempfile::TempDir, PathBuf) {
    let kernel = kernel_with(
        &package(&[("f", b"a\n")], &tested_by("true")),
        Verifiers::default(),
    );
    published(&submit(
        &kernel,
        json(r#"{"summary": "s"}"#),
        Some(&creating("new", "x")),
    ))
}

/// The outcome, the first check that failed, and whether anything was executed.
fn replayed(bundle: &Path) -> (Outcome, String, bool) {
    let processes = Arc::new(Recorded::default());
    let report = replay(bundle, &Verifiers::default().running_on(processes.clone()));
    let failed = report
        .checks
        .listed()
        .find(|(_, check)| check["ok"] == Json::Bool(false));
    (
        report.outcome,
        failed.map_or("", |(name, _)| name).to_owned(),
        !processes.commands().is_empty(),
    )
}

fn tampered(change: impl FnOnce(&Path)) -> (Outcome, String, bool) {
    let (_output, bundle) = tested_bundle();
    change(&bundle);
    replayed(&bundle)
}

fn caught_by(check: &str) -> (Outcome, String, bool) {
    (Outcome::Mismatch, check.to_owned(), false)
}

#[test]
fn no_file_can_be_replaced_or_removed_and_nothing_runs_if_one_is() {
    let (_output, bundle) = tested_bundle();
    let files = files_under(&bundle);
    assert_eq!(files.len(), 16);
    for file in files {
        let original = fs::read(&file).unwrap();
        for bytes in [
            Some(&b"[0]"[..]),
            Some(b"{}"),
            Some(b"null"),
            Some(b"\xff"),
            None,
        ] {
            bytes
                .map_or_else(|| fs::remove_file(&file), |bytes| fs::write(&file, bytes))
                .unwrap();
            let (outcome, _, executed) = replayed(&bundle);
            assert!(
                outcome != Outcome::Closed && !executed,
                "{}: {bytes:?}",
                file.display()
            );
        }
        fs::write(&file, original).unwrap();
    }
    assert_eq!(replayed(&bundle), (Outcome::Closed, String::new(), true));
}

#[test]
fn each_kind_of_change_is_caught_by_its_check() {
    assert_eq!(
        tampered(|bundle| write(bundle, "extra", "")),
        caught_by("tree")
    );
    assert_eq!(
        tampered(|bundle| symlink("f", bundle.join("subject/link")).unwrap()),
        caught_by("tree")
    );
    assert_eq!(
        tampered(|bundle| chmod(&bundle.join("subject/f"), 0o755)),
        caught_by("closure")
    );
    assert_eq!(
        tampered(|bundle| reseal(bundle, |receipt| receipt.with("extra", true))),
        caught_by("closure")
    );
    assert_eq!(
        tampered(|bundle| write(bundle, "evidence/process/stdout.bin", "x")),
        caught_by("artifacts")
    );
    let leaves = |manifest: Json| {
        let members = manifest["members"].clone().with("task", "../task.json");
        manifest.with("members", members)
    };
    assert_eq!(
        tampered(|bundle| edit(&bundle.join("episode-bundle.json"), leaves)),
        caught_by("tree")
    );
}

#[test]
fn modes_and_empty_folders_do_not_matter() {
    let copied = |bundle: &Path| {
        chmod(&bundle.join("subject/f"), 0o664);
        fs::create_dir(bundle.join("empty")).unwrap();
    };
    assert_eq!(tampered(copied).0, Outcome::Closed);
}

#[test]
fn an_unknown_version_or_a_missing_verifier_is_unavailable() {
    let newer = |bundle: &Path| {
        edit(&bundle.join("episode-bundle.json"), |manifest| {
            manifest.with("episode_bundle_version", "v2")
        })
    };
    assert_eq!(tampered(newer).0, Outcome::Unavailable);

    let verifiers = Verifiers::default()
        .with("mine", judging(|| Ok(State::Pass)))
        .unwrap();
    let package = rewarded(r#"{"signals": {"mine": {"weight": 1}}}"#, "{}");
    let (_output, bundle) = published(&submit(
        &kernel_with(&package, verifiers.clone()),
        Json::Null,
        None,
    ));
    assert_eq!(
        replayed(&bundle),
        (Outcome::Unavailable, "verifier_versions".to_owned(), false)
    );

    let (_output, unwired) = published(&submit(
        &kernel_with(&package, Verifiers::default()),
        Json::Null,
        None,
    ));
    assert_eq!(replay(&unwired, &verifiers).outcome, Outcome::Closed);
}

#[test]
fn a_forged_reward_is_a_mismatch_even_under_an_edited_version() {
    let forge = |receipt: Json| {
        let versions = receipt["verifier_versions"].clone();
        let other = versions["patch"].clone().with("implementation", "other");
        receipt
            .with("reward", 1.0)
            .with("verifier_versions", versions.with("patch", other))
    };
    assert_eq!(
        tampered(|bundle| edit(&bundle.join("receipt.json"), forge)),
        caught_by("closure")
    );
    assert_eq!(
        tampered(|bundle| reseal(bundle, forge)).0,
        Outcome::Mismatch
    );
}
