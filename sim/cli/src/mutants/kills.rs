//! The kills of the latest matrix, kept for reports.
//!
//! Invariant: a kill is shown only for the very source that it was made on.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use racelaw_mutants::{Plan, read_mutants};
use serde::{Deserialize, Serialize};

use super::matrix::{Cell, Matrix};
use crate::error::Error;
use crate::report::{self, Law};
use crate::suites::Workspace;

const FORMAT: u64 = 1;
const FILE: &str = "mutants.json";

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

/// The stored pairs, if they are of this format and of the source that `stamp` gives.
fn load(workspace: &Workspace, stamp: impl FnOnce() -> Option<String>) -> Vec<Pair> {
    let stored = fs::read(workspace.report_folder().join(FILE))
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
    let name = |cell: &Cell| &plan.mutants()[cell.mutant].name;
    let cells = || matrix.cells.iter();
    let tried: BTreeSet<_> = cells().map(|cell| (name(cell), &cell.law)).collect();
    pairs.retain(|known| !tried.contains(&(&known.mutant, &known.law)));
    let telling = cells().filter(|cell| cell.required || cell.killed);
    pairs.extend(telling.map(|cell| Pair {
        mutant: name(cell).clone(),
        law: cell.law.clone(),
        killed: cell.killed,
        detail: cell.detail.clone(),
        millis: cell.millis,
    }));
    let text = serde_json::to_string_pretty(&Kills {
        format: FORMAT,
        source,
        pairs,
    })
    .expect("it has only string keys");
    report::replace_file(&workspace.report_folder(), FILE, &(text + "\n"))
}

/// Lists under each law the mutants that name it or that it has killed.
pub fn annotate(workspace: &Workspace, laws: &mut [Law]) {
    // A mutant file that cannot be read fails `mutants`, and has no bearing on a law's verdict.
    let Ok(mutants) = read_mutants(workspace.root()) else {
        return;
    };
    let pairs = load(workspace, || workspace.stamp().ok());
    let places: BTreeMap<&String, usize> = mutants.iter().map(|it| &it.name).zip(0..).collect();
    // For each law, its mutants in the order written, and what it did to each.
    let mut met = BTreeMap::<&String, BTreeMap<usize, Option<bool>>>::new();
    for (place, mutant) in mutants.iter().enumerate() {
        for law in &mutant.laws {
            met.entry(law).or_default().insert(place, None);
        }
    }
    for pair in &pairs {
        let result = places.get(&pair.mutant).map(|&at| (at, Some(pair.killed)));
        met.entry(&pair.law).or_default().extend(result);
    }
    for law in laws {
        let entry = |(&place, &killed): (&usize, _)| report::Mutant {
            name: mutants[place].name.clone(),
            why: mutants[place].why.clone(),
            killed,
        };
        let own = met.get(&law.id.to_string()).into_iter().flatten();
        law.mutants = own.map(entry).collect();
    }
}
