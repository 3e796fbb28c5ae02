//! Taking the snapshot of a folder.
//!
//! Invariant: every file is sealed or excluded by a glob that the snapshot
//! lists. None is dropped in silence.

use std::collections::BTreeSet;

use racelaw_seams::{EntryKind, Real};

use super::{PackError, SNAPSHOT_FILE, SUBJECT_FOLDER, defaults};
use crate::field::Field;
use crate::glob::{Glob, any_matches};
use crate::identity::{SNAPSHOT, hash};
use crate::json::Json;
use crate::package::subject::SNAPSHOT_VERSION;
use crate::package::tree::{MAX_TREE_BYTES, Tree};
use crate::package::{Body, Content, Subject};
use crate::refusal::Refusal;
use crate::text::is_plain_path;

/// What tools leave in a source folder. Each is listed once it matches something.
const CLUTTER: [&str; 4] = [".git", ".git/*", "*__pycache__/*", "*.DS_Store"];

/// Why a file with no NUL, which its author may take for text, is sealed as binary.
fn binary_doubt(path: &str, bytes: &[u8]) -> String {
    let cause = match str::from_utf8(bytes) {
        Ok(_) => format!("`{SNAPSHOT_FILE}` lists it in `binary_paths`"),
        Err(_) => "it is not UTF-8".to_owned(),
    };
    format!(
        "`{SUBJECT_FOLDER}/{path}` is sealed as binary, and cannot be cited or patched: {cause}"
    )
}

/// The subject, and warnings. The exclusions and binary paths of the `old` snapshot carry over.
pub(super) fn take(
    tree: &Tree<Real>,
    old: Json,
    exclusions: &[String],
) -> Result<(Subject, Vec<String>), PackError> {
    let carried = |key| -> Result<BTreeSet<String>, Refusal> {
        Ok(Field::root("snapshot", &old)
            .at(key)?
            .list_or_empty(Field::text)?
            .into_iter()
            .collect())
    };
    let entries = tree.entries(SUBJECT_FOLDER)?;
    let present = CLUTTER.iter().filter(|clutter| {
        let glob = Glob::new(clutter);
        entries.keys().any(|path| glob.matches(path))
    });
    let mut excluded = carried("exclusions")?;
    excluded.extend(
        present
            .map(ToString::to_string)
            .chain(exclusions.iter().cloned()),
    );
    let globs: Vec<Glob> = excluded.iter().map(|pattern| Glob::new(pattern)).collect();
    let declared_binary = carried("binary_paths")?;

    let (mut content, mut modes, mut room) = (Content::new(), Vec::new(), MAX_TREE_BYTES);
    let mut warnings = Vec::new();
    for (path, kind) in entries
        .into_iter()
        .filter(|(path, _)| !any_matches(&globs, path))
    {
        if kind != EntryKind::File || !is_plain_path(&path) {
            return Err(PackError::Unsealable(path));
        }
        let file = tree.load(&format!("{SUBJECT_FOLDER}/{path}"), &mut room)?;
        let has_nul = file.bytes.contains(&0);
        let text =
            Body::text_from(&file.bytes).filter(|_| !has_nul && !declared_binary.contains(&path));
        // Once for each content, so that a file that is meant to be binary does not nag.
        if text.is_none()
            && !has_nul
            && old["files"][path.as_str()].as_str() != Some(&hash(&file.bytes))
        {
            warnings.push(binary_doubt(&path, &file.bytes));
        }
        modes.push((
            path.clone(),
            Json::literal(if file.executable { "0755" } else { "0644" }),
        ));
        content.insert(
            path,
            text.unwrap_or_else(|| Body::Binary(file.bytes.into())),
        );
    }
    let hashes = content
        .iter()
        .map(|(path, body)| (path.clone(), hash(body.bytes()).into()));
    let binary = content
        .iter()
        .filter(|(_, body)| body.text().is_none())
        .map(|(path, _)| path);
    let snapshot = defaults::or(
        defaults::or(old, "base_revision", Json::Null),
        "visible_config",
        Json::empty_object(),
    )
    .with("snapshot_version", SNAPSHOT_VERSION)
    .with("files", Json::object(hashes))
    .with("file_modes", Json::object(modes))
    .with("binary_paths", Json::array(binary))
    .with("exclusions", Json::array(excluded));
    Ok((Subject::new(SNAPSHOT.seal(snapshot), content), warnings))
}
