//! The files of a bundle.
//!
//! Invariant: they follow from the episode alone, but for the manifest's time.

use std::borrow::Cow;
use std::time::SystemTime;

use crate::json::Json;
use crate::scoring::{Artifacts, EvaluationRun};

/// The file that lists a bundle's members.
pub(super) const BUNDLE_MANIFEST: &str = "episode-bundle.json";
/// The version of the bundle format.
pub(super) const BUNDLE_VERSION: &str = "traaviis.episode-bundle.v1";
pub(super) const SUBJECT_FOLDER: &str = "subject";

pub(super) struct BundleFile<'a> {
    pub path: String,
    pub bytes: Cow<'a, [u8]>,
    pub executable: bool,
}

struct Files<'a>(Vec<BundleFile<'a>>);

impl<'a> Files<'a> {
    /// Adds a file, and returns its path for the manifest.
    fn raw(&mut self, path: &str, bytes: impl Into<Cow<'a, [u8]>>) -> Json {
        self.0.push(BundleFile {
            path: path.to_owned(),
            bytes: bytes.into(),
            executable: false,
        });
        path.into()
    }

    fn json(&mut self, path: &str, document: &Json) -> Json {
        self.raw(path, document.pretty().into_bytes())
    }
}

pub(super) fn files<'a>(
    run: &'a EvaluationRun,
    artifacts: &'a Artifacts,
    now: SystemTime,
) -> Vec<BundleFile<'a>> {
    let (task, mut files) = (&run.task, Files(Vec::new()));
    let verifiers = Json::object(artifacts.evidence.iter().map(|(signal, evidence)| {
        (
            signal.clone(),
            files.json(
                &format!("evidence/verifiers/{signal}.json"),
                &evidence.document(signal),
            ),
        )
    }));
    let violations = Json::array(&artifacts.policy_violations);
    let process = Json::object([
        (
            "stdout",
            files.raw("evidence/process/stdout.bin", &artifacts.stdout),
        ),
        (
            "stderr",
            files.raw("evidence/process/stderr.bin", &artifacts.stderr),
        ),
        (
            "policy_violations",
            files.json("evidence/process/policy-violations.json", &violations),
        ),
        ("stdout_truncated", artifacts.ending.stdout_truncated.into()),
        ("stderr_truncated", artifacts.ending.stderr_truncated.into()),
    ]);
    // Weights are added in the order of the signals, so a replay needs that order.
    let reward = task.reward().pretty_keeping(&task.reward()["signals"]);
    let patch = artifacts
        .patch
        .as_ref()
        .map(|patch| files.raw("evidence/candidate.patch", patch.text().as_bytes()));
    let members = Json::object([
        (
            "receipt",
            files.json("receipt.json", run.receipt.document()),
        ),
        ("task", files.json("task.json", task.document())),
        ("reward", files.raw("reward.json", reward.into_bytes())),
        (
            "snapshot",
            files.json("snapshot.json", task.subject().snapshot()),
        ),
        ("subject", Json::literal(SUBJECT_FOLDER)),
        ("trace", files.json("evidence/trace.json", &artifacts.trace)),
        (
            "finding",
            files.json("evidence/finding.json", artifacts.finding.document()),
        ),
        ("patch", patch.into()),
        ("verifiers", verifiers),
        ("process", process),
    ]);
    let manifest = Json::object([
        ("episode_bundle_version", Json::literal(BUNDLE_VERSION)),
        ("episode_id", run.receipt.episode_id().into()),
        (
            "created_at",
            humantime::format_rfc3339_seconds(now).to_string().into(),
        ),
        ("members", members),
    ]);
    files.json(BUNDLE_MANIFEST, &manifest);
    files
        .0
        .extend(task.subject().files().map(|file| BundleFile {
            path: format!("{SUBJECT_FOLDER}/{}", file.path),
            bytes: file.body.bytes().into(),
            executable: file.executable,
        }));
    files.0
}
