//! Reports on disk.
//!
//! Invariant: a file is replaced in one step, so an interrupted run never leaves
//! half a report. A file that contradicts itself is refused.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process;

use serde::de::Error as _;
use serde::{Deserialize, Serialize};

use super::{Report, html, junit, markdown};
use crate::error::Error;

/// The version of `report.json`.
pub const FORMAT: u64 = 1;

const JSON: &str = "report.json";
pub(super) const PAGE: &str = "report.html";
const MAX_MIB: u64 = 256;

type Render = fn(&Report) -> String;
const FILES: [(&str, Render); 4] = [
    (JSON, json),
    (PAGE, html::render),
    ("report.md", markdown::render),
    ("junit.xml", junit::render),
];

fn json(report: &Report) -> String {
    #[derive(Serialize)]
    struct Stored<'a> {
        format: u64,
        gate: &'static str,
        #[serde(flatten)]
        report: &'a Report,
    }
    let gate = if report.passes() { "passed" } else { "failed" };
    let stored = serde_json::to_string_pretty(&Stored {
        format: FORMAT,
        gate,
        report,
    });
    stored.expect("a report has only string keys") + "\n"
}

/// Writes each rendering into `folder`, and `report.json` too if `with_json`.
pub fn write(report: &Report, folder: &Path, with_json: bool) -> Result<(), Error> {
    let mut files = FILES.iter().filter(|(name, _)| with_json || *name != JSON);
    files.try_for_each(|(name, render)| replace_file(folder, name, &render(report)))
}

/// Writes the file `name` in one step, and makes `folder` if need be.
pub fn replace_file(folder: &Path, name: &str, text: &str) -> Result<(), Error> {
    fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    let file = folder.join(name);
    let draft = folder.join(format!(".{name}.{}", process::id()));
    fs::write(&draft, text)
        .and_then(|()| fs::rename(&draft, &file))
        .inspect_err(|_| drop(fs::remove_file(&draft)))
        .map_err(Error::io("write", file))
}

/// Removes the reports of an earlier run, if there are any.
pub fn remove(folder: &Path) {
    for (name, _) in FILES {
        let _ = fs::remove_file(folder.join(name));
    }
}

/// `path` itself, or the `report.json` in it if it is a folder.
pub fn file_in(path: &Path) -> PathBuf {
    if path.is_dir() {
        path.join(JSON)
    } else {
        path.to_owned()
    }
}

pub fn read(file: &Path) -> Result<Report, Error> {
    #[derive(Deserialize)]
    struct Version {
        format: u64,
    }
    let path = || file.to_owned();
    if fs::metadata(file).map_err(Error::io("read", file))?.len() > MAX_MIB << 20 {
        return Err(Error::HugeReport {
            path: path(),
            limit: MAX_MIB,
        });
    }
    let text = fs::read_to_string(file).map_err(Error::io("read", file))?;
    let text = text.trim_start_matches('\u{feff}');
    let damaged = |source| Error::DamagedReport {
        path: path(),
        source,
    };
    match serde_json::from_str(text).map_err(damaged)? {
        Version { format: FORMAT } => serde_json::from_str(text)
            .and_then(consistent)
            .map_err(damaged),
        Version { format } => Err(Error::ReportFormat {
            path: path(),
            found: format,
        }),
    }
}

fn consistent(report: Report) -> serde_json::Result<Report> {
    let mut ids = BTreeSet::new();
    for law in &report.laws {
        let weakest = law.parts.iter().map(|part| part.result.verdict).max();
        let mut results = law.parts.iter().map(|part| &part.result);
        let fault = if !ids.insert(&law.id) {
            format!("it lists {} twice", law.id)
        } else if weakest.is_some_and(|weakest| weakest != law.verdict) {
            format!("the verdict of {} is not that of its parts", law.id)
        } else if results.any(|it| it.failure.is_some() && !it.verdict.fails()) {
            format!("a part of {} has a failure, and yet holds", law.id)
        } else {
            continue;
        };
        return Err(serde_json::Error::custom(fault));
    }
    if ids.is_empty() && report.shard.is_none() {
        return Err(serde_json::Error::custom("it lists no law"));
    }
    Ok(report)
}
