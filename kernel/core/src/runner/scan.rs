//! The regular files of a working copy, by hash and mode.
//!
//! Invariant: a scan takes any name, follows no link, opens nothing that could
//! block, and never fails. What cannot be read counts as an empty file, so
//! hiding a change is itself a change.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::identity::{Hasher, hash};

pub(super) struct Seen {
    pub hash: String,
    pub mode: String,
}

/// A name as text, with each byte that is not UTF-8 written `\xNN`.
fn spelled(name: &OsStr) -> String {
    let chunks = name.as_encoded_bytes().utf8_chunks();
    chunks
        .map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii()))
        .collect()
}

fn look(path: &Path, inside: &mut Vec<PathBuf>) -> io::Result<Option<Seen>> {
    let found = fs::symlink_metadata(path)?;
    if found.is_dir() {
        for entry in fs::read_dir(path)? {
            inside.push(entry?.path());
        }
    }
    if !found.is_file() {
        return Ok(None);
    }
    let mut hasher = Hasher::default();
    io::copy(&mut File::open(path)?, &mut hasher)?;
    Ok(Some(Seen {
        hash: hasher.finish(),
        mode: format!("{:04o}", found.permissions().mode() & 0o7777),
    }))
}

pub(super) fn scan(root: &Path) -> BTreeMap<String, Seen> {
    let (mut files, mut pending) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(path) = pending.pop() {
        let seen = look(&path, &mut pending).unwrap_or_else(|_| {
            Some(Seen {
                hash: hash(b""),
                mode: "0000".to_owned(),
            })
        });
        if let Some((seen, name)) = seen.zip(path.strip_prefix(root).ok()) {
            files.insert(spelled(name.as_os_str()), seen);
        }
    }
    files
}
