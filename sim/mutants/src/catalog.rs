//! Finds and reads every mutant file of a workspace.
//!
//! Invariant: no two mutants share a name, even in another letter case.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use crate::error::io_at;
use crate::{Error, FormatError, Mutant, format};

/// Where mutant files live, under the workspace root.
const FOLDERS: [&str; 2] = ["laws/mutants", "mutants"];

const MAX_FILE_BYTES: u64 = 1 << 20;

/// The mutants of the workspace at `root`, by file and then in the order written.
pub fn read_mutants(root: &Path) -> Result<Vec<Mutant>, Error> {
    let mut mutants = Vec::new();
    // A package that happens to be called `mutants` is not a folder of them.
    let is_folder = |folder: &Path| folder.is_dir() && !folder.join("Cargo.toml").exists();
    for folder in FOLDERS
        .map(|folder| root.join(folder))
        .iter()
        .filter(|folder| is_folder(folder))
    {
        let walk = WalkDir::new(folder)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        for entry in
            walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        {
            let entry = entry?;
            let is_toml = entry
                .path()
                .extension()
                .is_some_and(|end| end.eq_ignore_ascii_case("toml"));
            if !is_toml || !entry.file_type().is_file() {
                continue;
            }
            let name = entry.path().strip_prefix(root).unwrap_or(entry.path());
            if entry.metadata()?.len() > MAX_FILE_BYTES {
                let fault = FormatError::TooLarge(MAX_FILE_BYTES);
                return Err(Error::Format {
                    place: name.display().to_string(),
                    fault,
                });
            }
            mutants.extend(format::parse(
                name,
                &fs::read_to_string(entry.path()).map_err(io_at(name))?,
            )?);
        }
    }
    let mut places = BTreeMap::new();
    for mutant in &mutants {
        if let Some(first) = places.insert(mutant.name.to_ascii_lowercase(), &mutant.place) {
            let fault = FormatError::Repeated {
                name: mutant.name.clone(),
                first: first.clone(),
            };
            return Err(Error::Format {
                place: mutant.place.clone(),
                fault,
            });
        }
    }
    if mutants.is_empty() {
        return Err(Error::NoMutants {
            root: root.to_owned(),
        });
    }
    Ok(mutants)
}
