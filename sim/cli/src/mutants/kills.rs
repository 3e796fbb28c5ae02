//! The kills of the latest matrix, kept for reports.
//!
//! Invariant: a kill is shown only for the very source that it was made on.

use std::fs;
use std::path::PathBuf;

use racelaw_mutants::{Plan, read_mutants, source_digest};
use serde::{Deserialize, Serialize};

use super::Matrix;
use crate::error::Error;
use crate::report::{self, Law};
use crate::suites::Workspace;

const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Kills {
    format: u64,
    source: String,
    pairs: Vec<Pair>,
}

#[derive(Serialize, Deserialize)]
struct Pair {
    mutant: String,
    law: String,
    killed: bool,
    detail: String,
    millis: u64,
}

fn file(workspace: &Workspace) -> PathBuf {
    workspace.report_folder().join("mutants.json")
}

/// Names the source as it is now.
pub fn stamp(workspace: &Workspace) -> Result<String, Error> {
    Ok(format!(
        "{:016x}",
        source_digest(&(&workspace.metadata).into())?
    ))
}

/// The stored pairs, if they are of this format and of the source that `stamp` gives.
fn load(workspace: &Workspace, stamp: impl FnOnce() -> Option<String>) -> Vec<Pair> {
    let stored = fs::read(file(workspace))
        .ok()
        .and_then(|bytes| serde_json::from_slice::<Kills>(&bytes).ok());
    let current =
        stored.filter(|kills| kills.format == FORMAT && stamp().as_ref() == Some(&kills.source));
    current.map(|kills| kills.pairs).unwrap_or_default()
}

/// Adds the matrix to what is known of the source that `source` names.
pub fn store(
    workspace: &Workspace,
    source: String,
    plan: &Plan,
    matrix: &Matrix,
) -> Result<(), Error> {
    let mut pairs = load(workspace, || Some(source.clone()));
    for cell in &matrix.cells {
        let (mutant, law) = (plan.mutants()[cell.mutant].name.clone(), cell.law.clone());
        pairs.retain(|known| known.mutant != mutant || known.law != law);
        if cell.required || cell.killed {
            pairs.push(Pair {
                mutant,
                law,
                killed: cell.killed,
                detail: cell.detail.clone(),
                millis: cell.millis,
            });
        }
    }
    let text = serde_json::to_string_pretty(&Kills {
        format: FORMAT,
        source,
        pairs,
    })
    .expect("it has only string keys");
    let (folder, file) = (workspace.report_folder(), file(workspace));
    let draft = folder.join(".mutants.json");
    let written = fs::create_dir_all(&folder).and_then(|()| fs::write(&draft, text + "\n"));
    written
        .and_then(|()| fs::rename(&draft, &file))
        .map_err(Error::io("write", &file))
}

/// Lists under each law the mutants that name it or that it has killed.
pub fn annotate(workspace: &Workspace, laws: &mut [Law]) {
    // A mutant file that cannot be read fails `mutants`, and has no bearing on a law's verdict.
    let Ok(mutants) = read_mutants(workspace.root()) else {
        return;
    };
    let pairs = load(workspace, || stamp(workspace).ok());
    for law in laws {
        let id = law.id.to_string();
        let own: Vec<&Pair> = pairs.iter().filter(|pair| pair.law == id).collect();
        let entry = |mutant: &racelaw_mutants::Mutant| {
            let killed = own
                .iter()
                .find(|pair| pair.mutant == mutant.name)
                .map(|pair| pair.killed);
            let (name, why) = (mutant.name.clone(), mutant.why.clone());
            (killed.is_some() || mutant.laws.contains(&id)).then_some(report::Mutant {
                name,
                why,
                killed,
            })
        };
        law.mutants = mutants.iter().filter_map(entry).collect();
    }
}
