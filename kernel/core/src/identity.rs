//! Digests and content ids.
//!
//! Invariant: an id is a function of a document alone. Nothing about who asked,
//! when, or through what, is known here.

use std::io;

use sha2::digest::Output;
use sha2::{Digest, Sha256};

use crate::json::Json;
use crate::text::normalize_newlines;

/// Room for a receipt, so that the buffer seldom grows.
const USUAL_PREIMAGE_BYTES: usize = 2048;

const ENVIRONMENT_KEYS: [&str; 7] = [
    "environment_version",
    "substrate_profile",
    "subject",
    "tasks",
    "rewards",
    "profiles",
    "splits",
];

/// The keys of an event that a trace's id covers.
const EVENT_KEYS: [&str; 12] = [
    "command",
    "cwd",
    "environment_keys",
    "exit_code",
    "stdout_digest",
    "stderr_digest",
    "files_created_digest",
    "files_modified_digest",
    "files_deleted_digest",
    "file_modes_changed_digest",
    "result_file_digest",
    "policy_violations_digest",
];

fn labelled(prefix: &str, sum: Output<Sha256>) -> String {
    let mut digits = const_hex::Buffer::<32>::new();
    [prefix, digits.format(sum.as_ref())].concat()
}

fn id(prefix: &str, preimage: &str) -> String {
    labelled(prefix, Sha256::digest(preimage))
}

fn id_of_members(prefix: &str, document: &Json, kept: impl Fn(&str) -> bool) -> String {
    let mut preimage = String::with_capacity(USUAL_PREIMAGE_BYTES);
    document.write_canonical_of(&mut preimage, &kept);
    id(prefix, &preimage)
}

/// `sha256:` and the digest of `bytes`.
pub fn hash(bytes: &[u8]) -> String {
    labelled("sha256:", Sha256::digest(bytes))
}

/// The [`hash`] of a value's canonical form.
pub fn digest(value: &Json) -> String {
    hash(value.canonical().as_bytes())
}

/// A writer that computes the [`hash`] of a stream without keeping it.
#[derive(Default)]
pub(crate) struct Hasher(Sha256);

impl Hasher {
    pub(crate) fn finish(self) -> String {
        labelled("sha256:", self.0.finalize())
    }
}

impl io::Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A kind of document that holds its own id, which covers all else in it.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    prefix: &'static str,
    /// The key that holds the id.
    pub key: &'static str,
}

/// Snapshots.
pub const SNAPSHOT: Kind = Kind::new("snap-", "snapshot_id");
/// Rewards.
pub const REWARD: Kind = Kind::new("rew-", "reward_id");
/// Tasks.
pub const TASK: Kind = Kind::new("task-", "task_id");
/// Findings.
pub(crate) const FINDING: Kind = Kind::new("finding-", "finding_id");
/// Receipts.
pub const EPISODE: Kind = Kind::new("episode-", "episode_id");

impl Kind {
    const fn new(prefix: &'static str, key: &'static str) -> Self {
        Self { prefix, key }
    }

    /// The id that `document` should hold.
    pub fn id_of(self, document: &Json) -> String {
        id_of_members(self.prefix, document, |key| key != self.key)
    }

    /// `document`, holding its right id.
    pub fn seal(self, document: Json) -> Json {
        let id = self.id_of(&document);
        document.with(self.key, id)
    }
}

/// The id of a package's manifest. Its name and description are not covered.
pub fn environment_id(manifest: &Json) -> String {
    id_of_members("env-", manifest, |key| ENVIRONMENT_KEYS.contains(&key))
}

/// The id of a diff, whatever its line ends.
pub fn patch_id(diff: &str) -> String {
    let preimage = Json::object([
        ("diff", normalize_newlines(diff).into_owned().into()),
        ("patch_version", Json::literal("residency.patch.v1")),
    ]);
    id("patch-", &preimage.canonical())
}

/// The id of a trace: its version, and the known keys of its events.
pub fn trace_id(trace: &Json) -> String {
    let mut preimage = String::with_capacity(USUAL_PREIMAGE_BYTES);
    preimage.push_str(r#"{"events":["#);
    for (at, event) in trace["events"].as_array().into_iter().flatten().enumerate() {
        if at > 0 {
            preimage.push(',');
        }
        event.write_canonical_of(&mut preimage, &|key| EVENT_KEYS.contains(&key));
    }
    preimage.push_str(r#"],"trace_version":"#);
    trace["trace_version"].write_canonical_of(&mut preimage, &|_| true);
    preimage.push('}');
    id("trace-", &preimage)
}

/// The id of a test command, given what names it.
pub(crate) fn command_id(preimage: &Json) -> String {
    id("cmd-", &preimage.canonical())
}

/// A command line as ids see it: each absolute path is cut to its last name,
/// so that where a program is installed does not count.
pub(crate) fn portable_argv(argv: &[String]) -> Json {
    Json::array(argv.iter().map(|token| match token.rsplit_once('/') {
        Some((_, name)) if token.starts_with('/') => name,
        _ => token,
    }))
}
