//! Gets the shared build to compile, by moving out the mutants that break it.
//!
//! Invariant: being moved out only costs time. Whether a mutant compiles is
//! decided by its own build.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use cargo_metadata::Artifact;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};

use crate::cargo::{Broken, Cargo, Site};
use crate::error::io_at;
use crate::patch::{Patch, Ride};
use crate::render::{self, Rider};
use crate::splices::{Spliced, Texts};
use crate::{Error, Plan, Workspace, fragment};

const REASON: &str = "it does not compile in the shared build";
const MEMORY_FORMAT: &str = "format 1";

/// Moves out the mutants that `memory` knows to break the shared build. Returns their fingerprints.
fn recall(plan: &mut Plan, memory: &Path) -> Vec<u64> {
    let text = fs::read_to_string(memory).unwrap_or_default();
    let lines = text.strip_prefix(MEMORY_FORMAT).unwrap_or_default().lines();
    let known: BTreeSet<u64> = lines.filter_map(|line| line.parse().ok()).collect();
    let riders = plan
        .riders()
        .into_iter()
        .map(|rider| (rider.index, plan.fingerprint(rider)));
    let (indices, fingerprints): (Vec<_>, _) = riders.filter(|(_, it)| known.contains(it)).unzip();
    plan.build_alone(indices, REASON);
    fingerprints
}

/// `memory` is the file that spares a later run from finding the same culprits again.
pub(crate) fn build(
    workspace: &Workspace,
    site: &Site,
    plan: &mut Plan,
    cargo: Cargo,
    memory: &Path,
) -> Result<Vec<Artifact>, Error> {
    let mut culprits = recall(plan, memory);
    let mut is_sound = false;
    loop {
        let attempt = |switch| {
            let shared = render::shared(&plan.real, &plan.riders(), switch);
            Ok::<_, Error>((site.build(workspace, shared.texts.clone(), cargo)?, shared))
        };
        let (broken, shared) = match attempt("switch")? {
            (Ok(artifacts), _) => {
                let lines: String = culprits
                    .iter()
                    .map(|fingerprint| format!("{fingerprint}\n"))
                    .collect();
                fs::write(memory, format!("{MEMORY_FORMAT}\n{lines}")).map_err(io_at(memory))?;
                return Ok(artifacts);
            }
            (Err(broken), shared) => (broken, shared),
        };
        let mut blamed = authors(&broken, &shared, true);
        if blamed.is_empty()
            && let (Err(broken), shared) = attempt("blame")?
        {
            blamed = authors(&broken, &shared, true);
            if blamed.is_empty() {
                blamed = authors(&broken, &shared, false);
            }
        }
        if blamed.is_empty() {
            blamed = adders_of_names_in(&broken, plan);
        }
        let riders = plan
            .riders()
            .into_iter()
            .filter(|rider| blamed.contains(&rider.index));
        culprits.extend(riders.map(|rider| plan.fingerprint(rider)));
        if blamed.is_empty() {
            if !is_sound && let Err(broken) = site.build(workspace, Texts::new(), cargo)? {
                return Err(Error::WorkspaceBuild {
                    errors: broken.text,
                });
            }
            is_sound = true;
            blamed = suspects(plan);
        }
        if blamed.is_empty() {
            return Err(Error::WorkspaceBuild {
                errors: broken.text,
            });
        }
        plan.build_alone(blamed, REASON);
    }
}

/// The mutants that wrote the code where an error begins, or else any that it points to.
fn authors(broken: &Broken, shared: &Spliced, only_primary: bool) -> BTreeSet<usize> {
    let of_error = |error: &Diagnostic| {
        let spans = error
            .spans
            .iter()
            .filter(|span| span.is_primary || !only_primary);
        let calls = spans.flat_map(|span| {
            std::iter::successors(Some(span), |span| Some(&span.expansion.as_ref()?.span))
        });
        calls
            .flat_map(|span| authors_of(span, shared))
            .collect::<Vec<_>>()
    };
    broken.errors.iter().flat_map(of_error).collect()
}

fn authors_of<'a>(span: &'a DiagnosticSpan, shared: &'a Spliced) -> impl Iterator<Item = usize> {
    let start = span.byte_start as usize;
    let written = shared.authors.iter().filter(move |(file, bytes, _)| {
        file == Path::new(&span.file_name) && bytes.contains(&start)
    });
    written.map(|(.., author)| *author)
}

/// The mutants that add a name that an error speaks of, such as a variant that a `match` lacks.
fn adders_of_names_in(broken: &Broken, plan: &Plan) -> BTreeSet<usize> {
    let words: BTreeSet<&str> = broken
        .errors
        .iter()
        .flat_map(|error| fragment::words(&error.message))
        .collect();
    riders_that(plan, |patch| {
        patch
            .declares()
            .iter()
            .any(|name| words.contains(&*name.text))
    })
}

/// With no better clue: the mutants that add something, or failing that all.
fn suspects(plan: &Plan) -> BTreeSet<usize> {
    let adders = riders_that(plan, |patch| !matches!(patch.ride, Ride::Switched { .. }));
    if adders.is_empty() {
        riders_that(plan, |_| true)
    } else {
        adders
    }
}

fn riders_that(plan: &Plan, has: impl Fn(&Patch) -> bool) -> BTreeSet<usize> {
    let chosen = |Rider { index, patches, .. }| patches.iter().any(&has).then_some(index);
    plan.riders().into_iter().filter_map(chosen).collect()
}
