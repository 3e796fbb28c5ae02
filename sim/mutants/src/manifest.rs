//! Keeps path dependencies right in a copy of the workspace.
//!
//! Invariant: a member is reached in the copy, and any other package where it really is.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path};

use toml::{Table, Value};

use crate::error::io_at;
use crate::splices::Texts;
use crate::{Error, Workspace};

const SECTIONS: [&str; 6] = [
    "dependencies",
    "dev-dependencies",
    "dev_dependencies",
    "build-dependencies",
    "build_dependencies",
    "replace",
];

/// Adds to `edits` the manifests that must read differently in the copy at `tree`.
pub(crate) fn relocate(workspace: &Workspace, tree: &Path, edits: &mut Texts) -> Result<(), Error> {
    let folders = workspace.members.iter().chain([&workspace.root]);
    for folder in folders
        .filter_map(|folder| folder.strip_prefix(&workspace.root).ok())
        .collect::<BTreeSet<_>>()
    {
        let name = folder.join("Cargo.toml");
        let text = match edits.get(&name) {
            Some(text) => text.clone(),
            None => fs::read_to_string(workspace.root.join(&name)).map_err(io_at(&name))?,
        };
        let before: Table = text.parse().map_err(|cause| Error::Manifest {
            path: name.clone(),
            cause: Box::new(cause),
        })?;
        let mut manifest = before.clone();
        for_each_dependency(&mut manifest, &mut |path: &mut String| {
            let Ok(real) = workspace.root.join(folder).join(&path).canonicalize() else {
                return;
            };
            let member = workspace
                .members
                .iter()
                .find(|member| member.canonicalize().is_ok_and(|it| it == real));
            match member.and_then(|member| member.strip_prefix(&workspace.root).ok()) {
                Some(_) if stays_inside(&folder.join(&path)) => {}
                Some(member) => *path = tree.join(member).display().to_string(),
                None => *path = real.display().to_string(),
            }
        });
        if manifest != before {
            edits.insert(name, manifest.to_string());
        }
    }
    Ok(())
}

/// Whether `path`, taken from the root, never leaves it.
pub(crate) fn stays_inside(path: &Path) -> bool {
    let mut depth = path.components().scan(0, |depth, component| {
        *depth += match component {
            Component::ParentDir => -1,
            Component::CurDir => 0,
            _ => 1,
        };
        Some(*depth)
    });
    path.is_relative() && depth.all(|depth: i32| depth >= 0)
}

fn for_each_dependency(table: &mut Table, change: &mut impl FnMut(&mut String)) {
    for (key, value) in table.iter_mut() {
        let Value::Table(inner) = value else { continue };
        match key.as_str() {
            "workspace" => for_each_dependency(inner, change),
            "target" => tables(inner).for_each(|platform| for_each_dependency(platform, change)),
            "patch" => tables(inner).for_each(|registry| change_paths(registry, change)),
            section if SECTIONS.contains(&section) => change_paths(inner, change),
            _ => {}
        }
    }
}

fn tables(table: &mut Table) -> impl Iterator<Item = &mut Table> {
    table
        .iter_mut()
        .filter_map(|(_, value)| value.as_table_mut())
}

fn change_paths(dependencies: &mut Table, change: &mut impl FnMut(&mut String)) {
    for dependency in tables(dependencies) {
        if let Some(Value::String(path)) = dependency.get_mut("path") {
            change(path);
        }
    }
}
