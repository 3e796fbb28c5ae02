//! Finding and reading source files.
//!
//! Invariant: a file is named by its path from the workspace root, and under a
//! mutant its text is the real one with that mutant alone applied.

use std::path::{Component, Path, PathBuf};
use std::{env, fs, io};

use walkdir::WalkDir;

use crate::SourceError;

/// Names the real workspace root, for a suite that was built from a copy.
pub const ROOT_VARIABLE: &str = "RACELAW_SOURCE_ROOT";
/// Names a folder whose files stand in for those at the same path under the root.
pub const OVERLAY_VARIABLE: &str = "RACELAW_SOURCE_OVERLAY";

const MAX_FILE_BYTES: u64 = 4 << 20;

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> SourceError {
    let path = path.to_owned();
    |cause| SourceError::Unreadable { path, cause }
}

pub(crate) fn workspace_root() -> Result<PathBuf, SourceError> {
    if let Some(root) = env::var_os(ROOT_VARIABLE) {
        return Ok(root.into());
    }
    let start = env::current_dir().map_err(unreadable(Path::new(".")))?;
    let root = start
        .ancestors()
        .find(|folder| folder.join("Cargo.lock").is_file());
    root.map(Path::to_owned)
        .ok_or(SourceError::NoWorkspace { start })
}

/// `path` without `.` segments, and with `..` resolved where it can be.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => _ = tidy.pop(),
            other => tidy.push(other),
        }
    }
    tidy
}

/// The `.rs` files at `path`, sorted, and named from `root`. Build output is left out.
pub fn rust_files(root: &Path, path: &Path) -> Result<Vec<PathBuf>, SourceError> {
    let walk = WalkDir::new(root.join(tidy(path)))
        .follow_links(true)
        .sort_by_file_name();
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(|entry| {
        let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.depth() == 0 || !(hidden || entry.path().join("CACHEDIR.TAG").exists())
    }) {
        let entry = entry.map_err(|error| {
            let cause = error.into_io_error();
            unreadable(path)(cause.unwrap_or_else(|| io::Error::other("its links form a loop")))
        })?;
        let file = entry.path();
        if entry.file_type().is_file() && file.extension().is_some_and(|end| end == "rs") {
            files.push(file.strip_prefix(root).unwrap_or(file).to_owned());
        }
    }
    if files.is_empty() {
        return Err(SourceError::Absent {
            what: "Rust file at",
            name: path.display().to_string(),
            searched: root.display().to_string(),
        });
    }
    Ok(files)
}

/// The text of `file`, without a byte order mark.
pub fn read_text(root: &Path, file: &Path) -> Result<String, SourceError> {
    let path = root.join(file);
    if fs::metadata(&path).map_err(unreadable(file))?.len() > MAX_FILE_BYTES {
        return Err(SourceError::TooLarge {
            path: file.to_owned(),
            limit: MAX_FILE_BYTES,
        });
    }
    let text = fs::read_to_string(path).map_err(unreadable(file))?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(&text).to_owned())
}

/// The text of `file` under the active mutant, if there is one.
pub(crate) fn read_mutated(root: &Path, file: &Path) -> Result<String, SourceError> {
    if let (Some(overlay), Some(real_root)) =
        (env::var_os(OVERLAY_VARIABLE), env::var_os(ROOT_VARIABLE))
    {
        // The law may have reached the file by an absolute path, into the real tree or its copy.
        let path = root.join(file);
        let copy = workspace_copy(&path);
        let name = copy.as_deref().or(path.strip_prefix(&real_root).ok());
        if let Some(name) = name {
            let mutated = Path::new(&overlay).join(name).is_file();
            return read_text(Path::new(if mutated { &overlay } else { &real_root }), name);
        }
    }
    read_text(root, file)
}

/// The name of `path` within the splicer's copy of the workspace, if it lies in one.
fn workspace_copy(path: &Path) -> Option<PathBuf> {
    let overlay = PathBuf::from(env::var_os(OVERLAY_VARIABLE)?);
    // The overlay is `SCRATCH/overlays/NAME`, and a copy is `SCRATCH/BUILD/tree`.
    let within = path.strip_prefix(overlay.ancestors().nth(2)?).ok()?;
    Some(within.components().skip(2).collect())
}
