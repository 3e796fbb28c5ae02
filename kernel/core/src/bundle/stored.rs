//! Reading a bundle back, and checking it against itself.
//!
//! Invariant: nothing is executed here, no bundle however malformed panics, and
//! a [`Stored`] exists only for a bundle whose every id and digest recomputes.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use racelaw_seams::{Disk, EntryKind};

use super::members::Members;
use super::{BUNDLE_MANIFEST, BUNDLE_VERSION, Check, Fault};
use crate::answer::{Finding, Patch};
use crate::field::Field;
use crate::identity::{EPISODE, REWARD, SNAPSHOT, TASK, digest, hash, trace_id};
use crate::json::{Json, MAX_DEPTH, Syntax};
use crate::package::subject::Seal;
use crate::package::tree::Tree;
use crate::package::{Subject, Task};
use crate::plan::{Plan, RunnerProfile, State};
use crate::scoring::receipt::{Basis, RECEIPT_VERSION, seal_receipt};
use crate::scoring::{Artifacts, Ending, Facts, Platform, Receipt};
use crate::verifiers::{Evidence, Toolchain};

/// A bundle wraps what it was given in a few more levels.
const SYNTAX: Syntax = Syntax {
    max_depth: MAX_DEPTH + 4,
    ..Syntax::FILE
};

const RECEIPT_KEYS: [&str; 16] = [
    "episode_id",
    "episode_version",
    "execution_facts",
    "outputs",
    "replayability",
    "reward",
    "reward_id",
    "status",
    "subject",
    "substrate_profile",
    "task_id",
    "trace_id",
    "validity",
    "verification",
    "verification_evidence",
    "verifier_versions",
];

/// A bundle that agrees with itself.
pub(super) struct Stored {
    pub task: Task,
    pub plan: Arc<Plan>,
    pub receipt: Json,
    pub artifacts: Artifacts,
    pub profile: RunnerProfile,
    platform: Platform,
    toolchain: Toolchain,
}

pub(super) fn read_manifest<D: Disk>(disk: &D, root: &Path) -> Result<Json, Fault> {
    let manifest = Check::Readable.take(Tree { disk, root }.json(BUNDLE_MANIFEST, SYNTAX))?;
    require_version(&manifest, "episode_bundle_version", BUNDLE_VERSION)?;
    Ok(manifest)
}

fn require_version(document: &Json, key: &str, known: &str) -> Result<(), Fault> {
    let found = &document[key];
    Check::Readable.require(
        found.as_str() == Some(known),
        format_args!("`{key}` is {found}, and only {known} is known"),
    )
}

/// Requires each of `claims` to be `id`.
fn require_id(check: Check, what: &str, id: &str, claims: &[&Json]) -> Result<(), Fault> {
    let agreed = claims.iter().all(|claim| claim.as_str() == Some(id));
    check.require(
        agreed,
        format_args!("the {what} recomputes to {id}, which is not what was sealed"),
    )
}

impl Stored {
    pub fn read<D: Disk>(disk: &D, root: &Path, manifest: &Json) -> Result<Self, Fault> {
        let tree = Tree { disk, root };
        let members = Check::Tree.take(Members::read(manifest))?;
        let on_disk = Check::Readable.take(tree.entries(""))?;
        for (path, kind) in &on_disk {
            Check::Tree.require(
                *kind == EntryKind::File,
                format_args!("`{path}` is not a plain file"),
            )?;
        }
        let [receipt, task, reward, snapshot] = members
            .core
            .each_ref()
            .map(|path| Check::Readable.take(tree.json(path, SYNTAX)));
        let (receipt, task, reward, snapshot) = (receipt?, task?, reward?, snapshot?);
        require_version(&receipt, "episode_version", RECEIPT_VERSION)?;
        members.require_exactly(&on_disk, &snapshot)?;

        let closure = Check::Closure;
        let seal = closure.take(Seal::read(&snapshot))?;
        let subject = closure.take(Subject::load(&tree, &members.subject, snapshot, &seal))?;
        let task = Task::new(task, Arc::new(reward), Arc::new(subject));
        let plan = closure.take(task.admit())?.clone();
        let trace = closure.take(tree.json(&members.trace, SYNTAX))?;
        require_id(
            closure,
            "snapshot",
            task.subject().id(),
            &[&receipt["subject"][SNAPSHOT.key]],
        )?;
        require_id(closure, "reward", &plan.reward_id, &[&receipt[REWARD.key]])?;
        require_id(closure, "task", task.id(), &[&receipt[TASK.key]])?;
        require_id(
            closure,
            "trace",
            &trace_id(&trace),
            &[&trace["trace_id"], &receipt["trace_id"]],
        )?;
        let has_its_keys = receipt
            .as_object()
            .is_some_and(|receipt| receipt.keys().eq(RECEIPT_KEYS));
        closure.require(
            has_its_keys,
            "the receipt does not have exactly its sixteen keys",
        )?;
        require_id(
            closure,
            "receipt",
            &EPISODE.id_of(&receipt),
            &[&receipt[EPISODE.key], &manifest[EPISODE.key]],
        )?;
        let (profile, platform, toolchain) = given_facts(&receipt["execution_facts"])?;

        let artifacts = read_artifacts(&tree, &members, trace, &receipt, &plan)?;
        let fits_profile = profile.ending_of(artifacts.ending) == artifacts.ending;
        Check::Artifacts.require(
            fits_profile,
            "a submission has no exit code, and no output to cut",
        )?;
        Ok(Self {
            task,
            plan,
            receipt,
            artifacts,
            profile,
            platform,
            toolchain,
        })
    }

    /// The implementation that the receipt seals for `signal`.
    pub fn sealed_version(&self, signal: &str) -> Option<&str> {
        self.receipt["verifier_versions"][signal]["implementation"].as_str()
    }

    /// The receipt that the artifacts give.
    pub fn rebuild(&self) -> Receipt {
        let facts = Facts {
            profile: self.profile,
            platform: &self.platform,
            toolchain: &self.toolchain,
        };
        seal_receipt(
            &self.task,
            &self.plan,
            &|signal| self.sealed_version(signal),
            Basis::Run(&self.artifacts, facts),
        )
    }

    /// Requires `rebuilt` to be the stored receipt, byte for byte.
    pub fn require_receipt(&self, rebuilt: &Receipt) -> Result<(), Fault> {
        // The stored id has been recomputed, so equal ids mean equal bytes.
        if self.receipt[EPISODE.key].as_str() == Some(rebuilt.episode_id()) {
            return Ok(());
        }
        let differs =
            |key: &&str| self.receipt[*key].canonical() != rebuilt.document()[*key].canonical();
        let keys: Vec<&str> = RECEIPT_KEYS.into_iter().filter(differs).collect();
        Err(Check::Rebuild.fault(format_args!(
            "rebuilding it gives another {}",
            keys.join(", ")
        )))
    }
}

/// The facts that a replay cannot derive, and copies.
fn given_facts(facts: &Json) -> Result<(RunnerProfile, Platform, Toolchain), Fault> {
    let profile = facts["runner"]["profile"]
        .as_str()
        .and_then(RunnerProfile::named);
    let label = |key| facts["platform"][key].as_str().map(str::to_owned);
    let platform = label("os")
        .zip(label("arch"))
        .map(|(os, arch)| Platform { os, arch });
    let (profile, platform) = profile
        .zip(platform)
        .ok_or_else(|| Check::Closure.fault("the receipt names no known runner, or no platform"))?;
    Ok((
        profile,
        platform,
        Check::Closure.take(Toolchain::from_json(&facts["toolchain"]))?,
    ))
}

fn read_artifacts<D: Disk>(
    tree: &Tree<D>,
    members: &Members,
    trace: Json,
    receipt: &Json,
    plan: &Plan,
) -> Result<Artifacts, Fault> {
    let check = Check::Artifacts;
    let json = |path: &str| check.take(tree.json(path, SYNTAX));
    let outputs = &receipt["outputs"];

    let finding = Finding::from_document(&json(&members.finding)?)
        .ok_or_else(|| check.fault("the finding does not match its own id"))?;
    require_id(check, "finding", finding.id(), &[&outputs["finding_id"]])?;
    let patch = members
        .patch
        .as_ref()
        .map(|path| check.take(String::from_utf8(check.take(tree.bytes(path))?)));
    let patch = patch.transpose()?.map(Patch::new);
    let patch_id = patch
        .as_ref()
        .map(|patch| patch.as_ref().map_or_else(String::new, Patch::id));
    check.require(
        Json::from(patch_id) == outputs["patch_id"],
        "the patch is not the one that was sealed",
    )?;

    let Some([event]) = trace["events"].as_array() else {
        return Err(check.fault("the trace does not have one event"));
    };
    let [stdout, stderr] = members
        .streams
        .each_ref()
        .map(|path| check.take(tree.bytes(path)));
    let (stdout, stderr, violations) = (stdout?, stderr?, json(&members.violations)?);
    require_id(check, "output", &hash(&stdout), &[&event["stdout_digest"]])?;
    require_id(
        check,
        "error output",
        &hash(&stderr),
        &[&event["stderr_digest"]],
    )?;
    require_id(
        check,
        "list of violations",
        &digest(&violations),
        &[&event["policy_violations_digest"]],
    )?;
    let policy_violations = check.take(Field::root("violations", &violations).list(Field::text))?;
    let exit_code =
        check.take(Field::root("exit_code", &event["exit_code"]).optional(Field::integer))?;
    let [stdout_truncated, stderr_truncated] = members.truncated;

    check.require(
        members.verifiers.keys().eq(&plan.evidence_signals),
        "the saved evidence is not for the task's signals",
    )?;
    let mut evidence = BTreeMap::new();
    for (signal, path) in &members.verifiers {
        let document = json(path)?;
        let saved = document["state"]
            .as_str()
            .and_then(State::named)
            .map(|state| Evidence {
                state,
                detail: document["detail"].clone(),
            });
        let saved = saved.filter(|saved| saved.document(signal) == document);
        let saved = saved
            .ok_or_else(|| check.fault(format_args!("`{path}` is not evidence for `{signal}`")))?;
        require_id(
            check,
            path,
            &digest(&document),
            &[&receipt["verification_evidence"][signal.as_str()]["digest"]],
        )?;
        evidence.insert(signal.clone(), saved);
    }
    let ending = Ending {
        exit_code,
        stdout_truncated,
        stderr_truncated,
    };
    Ok(Artifacts {
        trace,
        finding,
        patch: patch.flatten(),
        evidence,
        stdout,
        stderr,
        ending,
        policy_violations,
        remarks: Vec::new(),
    })
}
