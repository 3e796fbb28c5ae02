//! The subject: a frozen file tree, and the snapshot that seals it.
//!
//! Invariant: an admitted subject holds exactly the sealed files, every path of
//! it is safe, and its text has LF line ends.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use racelaw_seams::{Disk, EntryKind};

use super::tree::{MAX_TREE_BYTES, Tree, TreeError};
use crate::field::{Field, Read};
use crate::glob::{Glob, any_matches};
use crate::identity::{SNAPSHOT, hash};
use crate::json::Json;
use crate::refusal::{AdmissionCode, Refusal};
use crate::text::{folders_above, is_plain_path, normalize_newlines};

/// The version of the snapshot format.
pub(crate) const SNAPSHOT_VERSION: &str = "residency.snapshot.v1";

/// What a file holds. Clones share it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Body {
    /// UTF-8 text.
    Text(Arc<str>),
    /// The bytes of a path that the snapshot calls binary.
    Binary(Arc<[u8]>),
}

impl Body {
    /// Text with its line ends made LF, if `bytes` are UTF-8.
    pub(crate) fn text_from(bytes: &[u8]) -> Option<Self> {
        Some(Self::Text(
            normalize_newlines(str::from_utf8(bytes).ok()?).into(),
        ))
    }

    /// The bytes.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Binary(bytes) => bytes,
        }
    }

    /// The text, unless the file is binary.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Binary(_) => None,
        }
    }
}

/// The files of a subject, by path.
pub type Content = BTreeMap<String, Body>;

/// One file of a tree that is to be written out.
#[derive(Clone, Copy, Debug)]
pub struct TreeFile<'a> {
    /// Its safe path.
    pub path: &'a str,
    /// What it holds.
    pub body: &'a Body,
    /// Whether its mode is `0755`, and not `0644`.
    pub executable: bool,
}

/// What a snapshot says of the files.
pub(crate) struct Seal {
    pub hashes: BTreeMap<String, String>,
    binary: BTreeSet<String>,
    pub exclusions: Vec<Glob>,
}

impl Seal {
    pub fn read(snapshot: &Json) -> Result<Self, Refusal> {
        let snapshot = Field::root("snapshot", snapshot);
        let files = snapshot.at("files")?.members()?;
        let hashes: BTreeMap<String, String> = files
            .iter()
            .map(|(path, hash)| Ok((path.to_string(), hash.text()?)))
            .collect::<Read<_>>()?;
        for path in hashes.keys() {
            if !is_plain_path(path) || folders_above(path).any(|above| hashes.contains_key(above)) {
                return Err(AdmissionCode::AdmissionSubject.because(format_args!(
                    "`{path}` is not a path that a subject can hold"
                )));
            }
        }
        for (path, mode) in snapshot
            .at("file_modes")?
            .optional(Field::members)?
            .unwrap_or_default()
        {
            if !matches!(mode.value.as_str(), Some("0644" | "0755")) {
                let message = format!(
                    "`{path}` is sealed with mode {}, not 0644 or 0755",
                    mode.value
                );
                return Err(AdmissionCode::SubjectModeNoncanonical.because(message));
            }
        }
        let binary = snapshot
            .at("binary_paths")?
            .list_or_empty(Field::text)?
            .into_iter()
            .collect();
        let exclusions = snapshot.at("exclusions")?.list_or_empty(Field::glob)?;
        Ok(Self {
            hashes,
            binary,
            exclusions,
        })
    }

    /// Requires the entries of a folder to be the sealed files, bar excluded ones.
    pub fn require_listing(&self, entries: &BTreeMap<String, EntryKind>) -> Result<(), Refusal> {
        let stray = (entries.keys())
            .find(|path| !self.hashes.contains_key(*path) && !any_matches(&self.exclusions, path));
        let missing = self.hashes.keys().find(|path| !entries.contains_key(*path));
        match (stray, missing) {
            (Some(path), _) => Err(altered(path, "is not in the snapshot")),
            (_, Some(path)) => Err(altered(path, "is missing")),
            (None, None) => Ok(()),
        }
    }
}

fn altered(path: &str, how: &str) -> Refusal {
    AdmissionCode::ReopenSubjectBytes.because(format_args!("the subject's `{path}` {how}"))
}

impl From<TreeError> for Refusal {
    fn from(error: TreeError) -> Self {
        AdmissionCode::ReopenSubjectBytes.because(error)
    }
}

/// A snapshot and the content that it is said to seal. Every task and session
/// of an environment shares one.
#[derive(Debug)]
pub struct Subject {
    snapshot: Json,
    id: String,
    content: Content,
    admitted: OnceLock<Result<(), Refusal>>,
}

impl Subject {
    /// Pairs a snapshot with content. They are compared when a session first starts.
    pub fn new(snapshot: Json, content: Content) -> Self {
        Self {
            id: SNAPSHOT.id_of(&snapshot),
            snapshot,
            content,
            admitted: OnceLock::new(),
        }
    }

    /// Reads the sealed files from `folder`, whose listing has been checked.
    pub(crate) fn load<D: Disk>(
        tree: &Tree<D>,
        folder: &str,
        snapshot: Json,
        seal: &Seal,
    ) -> Result<Self, Refusal> {
        let mut subject = Self::new(snapshot, Content::new());
        let mut room = MAX_TREE_BYTES;
        for (path, sealed) in &seal.hashes {
            let file = tree.load(&format!("{folder}/{path}"), &mut room)?;
            let body = match seal.binary.contains(path) {
                true => Body::Binary(file.bytes.into()),
                false => Body::text_from(&file.bytes).ok_or_else(|| {
                    AdmissionCode::AdmissionSubject
                        .because(format_args!("`{path}` is not UTF-8, nor listed as binary"))
                })?,
            };
            if hash(body.bytes()) != *sealed {
                return Err(altered(path, "has changed since it was sealed"));
            }
            if file.executable != subject.is_executable(path) {
                return Err(altered(path, "has gained or lost its executable bit"));
            }
            subject.content.insert(path.clone(), body);
        }
        subject.admitted = OnceLock::from(Ok(()));
        Ok(subject)
    }

    /// Requires the content to be what the snapshot seals. The work is done once.
    pub(crate) fn admit(&self) -> Result<(), Refusal> {
        let compare = || {
            let seal = Seal::read(&self.snapshot)?;
            let differs = |path: &&String| {
                let Some(body) = self.content.get(*path) else {
                    return true;
                };
                let plain = match body.text() {
                    Some(text) => !text.contains('\r') && !seal.binary.contains(*path),
                    None => seal.binary.contains(*path),
                };
                !plain || seal.hashes.get(*path) != Some(&hash(body.bytes()))
            };
            let unsealed = self
                .content
                .keys()
                .filter(|path| !seal.hashes.contains_key(*path));
            match seal.hashes.keys().chain(unsealed).find(differs) {
                Some(path) => Err(AdmissionCode::AdmissionSubject
                    .because(format_args!("`{path}` is not as the snapshot seals it"))),
                None => Ok(()),
            }
        };
        self.admitted.get_or_init(compare).clone()
    }

    /// The snapshot's id, as computed.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The snapshot document.
    pub fn snapshot(&self) -> &Json {
        &self.snapshot
    }

    /// The files.
    pub fn content(&self) -> &Content {
        &self.content
    }

    /// Whether `path` is sealed with mode `0755`.
    pub(crate) fn is_executable(&self, path: &str) -> bool {
        self.snapshot["file_modes"][path].as_str() == Some("0755")
    }

    /// The files with their sealed modes, sorted by path.
    pub fn files(&self) -> impl Iterator<Item = TreeFile<'_>> {
        (self.content.iter()).map(|(path, body)| TreeFile {
            path,
            body,
            executable: self.is_executable(path),
        })
    }
}
