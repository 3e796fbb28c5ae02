//! Digests and content ids.
//!
//! Invariant: an id is a function of a document alone. Nothing about who asked,
//! when, or through what, is known here.

use std::io;

use sha2::{Digest, Sha256};

use crate::json::Json;
use crate::text::{normalize_newlines, push_hex};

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
pub(crate) const EVENT_KEYS: [&str; 12] = [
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

fn labelled(prefix: &str, sum: &[u8]) -> String {
    let mut label = String::with_capacity(prefix.len() + 64);
    label.push_str(prefix);
    push_hex(&mut label, sum);
    label
}

fn id(prefix: &str, preimage: &str) -> String {
    labelled(prefix, &Sha256::digest(preimage))
}

fn id_of_members(prefix: &str, document: &Json, kept: impl Fn(&str) -> bool) -> String {
    match document {
        Json::Object(object) => id(prefix, &object.canonical_of(kept)),
        other => id(prefix, &other.canonical()),
    }
}

/// `sha256:` and the digest of `bytes`.
pub fn hash(bytes: &[u8]) -> String {
    labelled("sha256:", &Sha256::digest(bytes))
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
        labelled("sha256:", &self.0.finalize())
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
pub const SNAPSHOT: Kind = Kind {
    prefix: "snap-",
    key: "snapshot_id",
};
/// Rewards.
pub const REWARD: Kind = Kind {
    prefix: "rew-",
    key: "reward_id",
};
/// Tasks.
pub const TASK: Kind = Kind {
    prefix: "task-",
    key: "task_id",
};
/// Findings.
pub const FINDING: Kind = Kind {
    prefix: "finding-",
    key: "finding_id",
};
/// Receipts.
pub const EPISODE: Kind = Kind {
    prefix: "episode-",
    key: "episode_id",
};

impl Kind {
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
    let events: Vec<String> = (trace["events"].as_array().unwrap_or_default().iter())
        .map(|event| match event {
            Json::Object(event) => event.canonical_of(|key| EVENT_KEYS.contains(&key)),
            other => other.canonical(),
        })
        .collect();
    let (events, version) = (events.join(","), &trace["trace_version"]);
    id(
        "trace-",
        &format!(r#"{{"events":[{events}],"trace_version":{version}}}"#),
    )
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
