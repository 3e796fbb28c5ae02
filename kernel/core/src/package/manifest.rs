//! Reading `environment.json`.
//!
//! Invariant: every path that it lists is safe.

use std::collections::BTreeMap;
use std::io::ErrorKind;

use racelaw_seams::Disk;

use super::tree::{Tree, TreeError};
use crate::SUBSTRATE_PROFILE;
use crate::field::{Field, Read};
use crate::identity::{Kind, REWARD, SNAPSHOT, TASK};
use crate::json::{Json, Syntax};
use crate::refusal::{AdmissionCode, Refusal};

/// The one fixed name in a package.
pub(crate) const MANIFEST: &str = "environment.json";
/// The version of the manifest format.
pub(crate) const ENVIRONMENT_VERSION: &str = "traaviis.environment.v1";

/// A document that the manifest names.
pub(super) struct Reference {
    pub path: String,
    pub id: String,
}

/// What the manifest names.
pub(super) struct Listing {
    pub tasks: Vec<Reference>,
    pub rewards: Vec<Reference>,
    pub snapshot: Reference,
    pub subject_root: String,
    pub splits: BTreeMap<String, Vec<String>>,
}

impl Listing {
    pub fn read(manifest: &Json) -> Read<Self> {
        let manifest = Field::root("environment", manifest);
        let version = manifest.at("environment_version")?;
        if version.value.as_str() != Some(ENVIRONMENT_VERSION) {
            return Err(version.must_be(ENVIRONMENT_VERSION));
        }
        let reference = |entry: &Field, path: &str, kind: Kind| {
            Ok(Reference {
                path: entry.at(path)?.safe_path()?,
                id: entry.at(kind.key)?.text()?,
            })
        };
        let subject = manifest.at("subject")?;
        let splits = manifest
            .at("splits")?
            .optional(Field::members)?
            .unwrap_or_default();
        Ok(Self {
            tasks: manifest
                .at("tasks")?
                .list(|entry| reference(entry, "path", TASK))?,
            rewards: manifest
                .at("rewards")?
                .list(|entry| reference(entry, "path", REWARD))?,
            snapshot: reference(&subject, "snapshot", SNAPSHOT)?,
            subject_root: subject.at("root")?.safe_path()?,
            splits: splits
                .iter()
                .map(|(name, ids)| Ok((name.to_string(), ids.list(Field::text)?)))
                .collect::<Read<_>>()?,
        })
    }

    pub fn ascends(&self) -> bool {
        [&self.tasks, &self.rewards]
            .iter()
            .all(|list| list.is_sorted_by(|a, b| a.id < b.id))
            && self
                .splits
                .values()
                .all(|ids| ids.is_sorted_by(|a, b| a < b))
    }
}

pub(super) fn read_manifest<D: Disk>(tree: &Tree<D>) -> Result<Json, Refusal> {
    let manifest = tree
        .document(MANIFEST, Syntax::FILE)
        .map_err(|error| match error {
            TreeError::Io { error, .. }
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                AdmissionCode::EnvMissing.because(format_args!(
                    "there is no {MANIFEST}, so this is not a package"
                ))
            }
            other => AdmissionCode::EnvMalformed.because(other),
        })?;
    let substrate = &manifest["substrate_profile"];
    let (code, cause) = match substrate.as_str() {
        Some(SUBSTRATE_PROFILE) => return Ok(manifest),
        _ if manifest.as_object().is_none() => (
            AdmissionCode::EnvMalformed,
            "it is not a JSON object".to_owned(),
        ),
        Some("trvm.world.v1") => (
            AdmissionCode::SubstrateNotEvaluable,
            format!("the substrate {substrate} has no episodes"),
        ),
        _ => (
            AdmissionCode::UnknownSubstrate,
            format!("the substrate is {substrate}, not {SUBSTRATE_PROFILE}"),
        ),
    };
    Err(code.because(cause).within(MANIFEST))
}
