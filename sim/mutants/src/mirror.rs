//! Makes a folder a copy of the workspace, with some files edited.
//!
//! Invariant: a file whose content is already right is not written, so it keeps
//! its mtime, and nothing is ever written through a link. A run that is cut
//! short leaves a copy that the next run puts right.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use crate::error::io_at;
use crate::splices::Texts;
use crate::{Error, Workspace};

/// A larger file is taken to be unchanged if its copy has its size and is newer.
const COMPARED_BYTES: u64 = 1 << 20;

fn is_left_out(workspace: &Workspace, entry: &DirEntry) -> bool {
    let (path, name) = (entry.path(), entry.file_name());
    // Cargo finds the real `.cargo` from its working folder.
    let is_tooling = [".git", ".jj", ".hg", "node_modules"]
        .iter()
        .any(|it| name == *it)
        || entry.depth() == 1 && name == ".cargo";
    let is_output = || {
        ["CACHEDIR.TAG", "pyvenv.cfg"]
            .iter()
            .any(|marker| path.join(marker).exists())
    };
    is_tooling
        || path == workspace.target
        || path == workspace.build
        || entry.file_type().is_dir() && is_output()
}

/// A number that changes with the workspace's code, manifests and mutants, and not with its place.
pub fn source_digest(workspace: &Workspace) -> Result<u64, Error> {
    let mut hasher = DefaultHasher::new();
    let walk = WalkDir::new(&workspace.root)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter();
    for entry in walk.filter_entry(|entry| !is_left_out(workspace, entry)) {
        let entry = entry?;
        let is_code = entry
            .path()
            .extension()
            .is_some_and(|end| end == "rs" || end == "toml" || end == "lock");
        if is_code && entry.file_type().is_file() {
            (
                entry.path().strip_prefix(&workspace.root).ok(),
                fs::read(entry.path()).map_err(io_at(entry.path()))?,
            )
                .hash(&mut hasher);
        }
    }
    Ok(hasher.finish())
}

pub(crate) fn mirror(workspace: &Workspace, tree: &Path, edits: &Texts) -> Result<(), Error> {
    fs::create_dir_all(tree).map_err(io_at(tree))?;
    let mut names = BTreeSet::new();
    let walk = WalkDir::new(&workspace.root).min_depth(1).into_iter();
    for entry in walk.filter_entry(|entry| !is_left_out(workspace, entry)) {
        let entry = entry?;
        let name = entry
            .path()
            .strip_prefix(&workspace.root)
            .expect("the walk stays under its root");
        let copy = tree.join(name);
        reflect(&entry, name, &copy, edits.get(name)).map_err(io_at(entry.path()))?;
        names.insert(copy);
    }
    // An edit that did not reach the copy would make its mutant look harmless.
    if let Some(lost) = edits.keys().find(|name| !names.contains(&tree.join(name))) {
        return Err(io_at(lost)(io::Error::other(
            "it lies in a folder that is not copied",
        )));
    }
    let mut walk = WalkDir::new(tree).min_depth(1).into_iter();
    while let Some(entry) = walk.next().transpose()? {
        if !names.contains(entry.path()) {
            if entry.file_type().is_dir() {
                walk.skip_current_dir();
            }
            remove(entry.path(), &entry.metadata()?).map_err(io_at(entry.path()))?;
        }
    }
    Ok(())
}

fn remove(path: &Path, metadata: &Metadata) -> io::Result<()> {
    if metadata.is_dir() {
        fs::remove_dir_all(path)
    } else {
        fs::remove_file(path)
    }
}

fn reflect(entry: &DirEntry, name: &Path, copy: &Path, edited: Option<&String>) -> io::Result<()> {
    let real = entry.metadata()?;
    let mut present = fs::symlink_metadata(copy).ok();
    if let Some(other) = present.take_if(|present| present.file_type() != real.file_type()) {
        remove(copy, &other)?;
    }
    if real.is_dir() {
        return fs::create_dir_all(copy);
    }
    let clear = || {
        present
            .as_ref()
            .map_or(Ok(()), |present| remove(copy, present))
    };
    #[cfg(unix)]
    if real.is_symlink() {
        let written = fs::read_link(entry.path())?;
        let is_internal = crate::manifest::stays_inside(&name.with_file_name(&written));
        let target = if is_internal {
            written
        } else {
            entry.path().with_file_name(written)
        };
        if fs::read_link(copy).is_ok_and(|known| known == target) {
            return Ok(());
        }
        clear()?;
        return std::os::unix::fs::symlink(target, copy);
    }
    if !real.is_file() {
        return Ok(());
    }
    let is_alike = |length: u64| {
        present
            .as_ref()
            .filter(|it| it.len() == length && it.permissions() == real.permissions())
    };
    if edited.is_none() && real.len() > COMPARED_BYTES {
        if is_alike(real.len())
            .is_some_and(|present| present.modified().ok() > real.modified().ok())
        {
            return Ok(());
        }
        clear()?;
        return fs::copy(entry.path(), copy).map(drop);
    }
    let content = edited.map_or_else(
        || fs::read(entry.path()),
        |text| Ok(text.clone().into_bytes()),
    )?;
    if is_alike(content.len() as u64).is_some() && fs::read(copy)? == content {
        return Ok(());
    }
    clear()?;
    fs::write(copy, content)?;
    fs::set_permissions(copy, real.permissions())
}
