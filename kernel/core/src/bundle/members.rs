//! What a bundle's manifest lists.
//!
//! Invariant: every path is safe, so no member lies outside its bundle.

use std::collections::{BTreeMap, BTreeSet};

use racelaw_seams::EntryKind;

use super::{BUNDLE_MANIFEST, Check, Fault};
use crate::field::{Field, Read};
use crate::json::Json;
use crate::text::is_signal_id;

/// The manifest's `members`.
pub(super) struct Members {
    /// The receipt, the task, the reward and the snapshot.
    pub core: [String; 4],
    pub subject: String,
    pub trace: String,
    pub finding: String,
    pub patch: Option<String>,
    pub verifiers: BTreeMap<String, String>,
    pub streams: [String; 2],
    pub truncated: [bool; 2],
    pub violations: String,
}

impl Members {
    pub fn read(manifest: &Json) -> Read<Self> {
        let members = Field::root("manifest", manifest).at("members")?;
        let process = members.at("process")?;
        let path = |key| members.at(key)?.safe_path();
        let evidence = |(signal, path): (&str, Field)| match is_signal_id(signal) {
            true => Ok((signal.to_owned(), path.safe_path()?)),
            false => Err(path.must_be("under a signal id")),
        };
        Ok(Self {
            core: [
                path("receipt")?,
                path("task")?,
                path("reward")?,
                path("snapshot")?,
            ],
            subject: path("subject")?,
            trace: path("trace")?,
            finding: path("finding")?,
            patch: members.at("patch")?.optional(Field::safe_path)?,
            verifiers: members
                .at("verifiers")?
                .members()?
                .into_iter()
                .map(evidence)
                .collect::<Read<_>>()?,
            streams: [
                process.at("stdout")?.safe_path()?,
                process.at("stderr")?.safe_path()?,
            ],
            truncated: [
                process.at("stdout_truncated")?.flag()?,
                process.at("stderr_truncated")?.flag()?,
            ],
            violations: process.at("policy_violations")?.safe_path()?,
        })
    }

    pub fn require_exactly(
        &self,
        on_disk: &BTreeMap<String, EntryKind>,
        snapshot: &Json,
    ) -> Result<(), Fault> {
        let sealed = snapshot["files"]
            .as_object()
            .into_iter()
            .flat_map(|files| files.keys());
        let sealed: Vec<String> = sealed
            .map(|path| format!("{}/{path}", self.subject))
            .collect();
        let listed = (self
            .core
            .iter()
            .chain([&self.trace, &self.finding, &self.violations]))
        .chain(
            self.patch
                .iter()
                .chain(&self.streams)
                .chain(self.verifiers.values())
                .chain(&sealed),
        );
        let listed: BTreeSet<&str> = listed
            .map(String::as_str)
            .chain([BUNDLE_MANIFEST])
            .collect();
        for path in on_disk.keys() {
            Check::Tree.require(
                listed.contains(path.as_str()),
                format_args!("`{path}` is not a member"),
            )?;
        }
        listed.iter().try_for_each(|path| {
            Check::Tree.require(
                on_disk.contains_key(*path),
                format_args!("`{path}` is missing"),
            )
        })
    }
}
