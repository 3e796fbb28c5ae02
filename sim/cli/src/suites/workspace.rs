//! A Cargo workspace, and the test targets in it that are suites.
//!
//! Invariant: a target is a suite only if its root file calls racelaw's `main!` or
//! holds a law, so no other test is ever run.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::{Metadata, MetadataCommand, Package, Target};

use super::mentions::{self, Ids};
use crate::error::Error;
use crate::filter::names_id;

pub struct Workspace {
    pub metadata: Metadata,
    /// The index of each suite's package, and of its target there.
    suites: Vec<(usize, usize)>,
}

/// A suite's test target, not yet built.
#[derive(Clone, Copy)]
pub struct SuiteTarget<'a> {
    pub package: &'a Package,
    pub target: &'a Target,
}

impl Workspace {
    /// The workspace of `manifest`, or else of the current folder.
    pub fn open(manifest: Option<&Path>) -> Result<Self, Error> {
        let mut command = MetadataCommand::new();
        if let Some(manifest) = manifest {
            command.manifest_path(manifest);
        }
        match command.no_deps().exec() {
            Ok(metadata) => Ok(Self {
                suites: find_suites(&metadata)?,
                metadata,
            }),
            Err(cargo_metadata::Error::CargoMetadata { stderr }) => Err(Error::Workspace(
                stderr.trim().trim_start_matches("error: ").to_owned(),
            )),
            Err(error) => Err(Error::Workspace(error.to_string())),
        }
    }

    pub fn root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }

    /// Where reports go by default.
    pub fn report_folder(&self) -> PathBuf {
        self.metadata.target_directory.as_std_path().join("racelaw")
    }

    /// Every suite, by name.
    pub fn suites(&self) -> Vec<SuiteTarget<'_>> {
        let suite = |&(package, target): &(usize, usize)| {
            let package = &self.metadata.packages[package];
            let target = &package.targets[target];
            SuiteTarget { package, target }
        };
        let mut suites: Vec<_> = self.suites.iter().map(suite).collect();
        suites.sort_by_key(SuiteTarget::name);
        suites
    }

    /// The suites that may hold a law which `filters` name.
    pub fn suites_for(&self, filters: &[String]) -> Result<Vec<SuiteTarget<'_>>, Error> {
        match self.suites.is_empty() {
            true => Err(Error::NoSuites),
            false => Ok(narrowed(self.suites(), filters)),
        }
    }

    /// The suites whose packages Cargo is told of when it builds `targets`. That is all of them,
    /// but for a package in which `--test NAME` would also pick a target that is not wanted.
    pub(super) fn selection_for(&self, targets: &[SuiteTarget<'_>]) -> Vec<SuiteTarget<'_>> {
        let is_picked =
            |test: &Target| test.is_test() && targets.iter().any(|it| it.target.name == test.name);
        let mut suites = self.suites();
        suites.retain(|SuiteTarget { package, .. }| {
            targets.iter().any(|it| it.package.id == package.id)
                || !package.targets.iter().any(is_picked)
        });
        suites
    }

    /// Names the source as it is now.
    pub fn stamp(&self) -> Result<String, Error> {
        let digest = racelaw_mutants::source_digest(&(&self.metadata).into())?;
        Ok(format!("{digest:016x}"))
    }

    /// The commit that is checked out, and the workspace's folder within the repository.
    pub fn git_position(&self) -> (Option<String>, String) {
        let mut git = Command::new("git");
        git.args(["rev-parse", "HEAD", "--show-prefix"])
            .current_dir(self.root());
        let output = git.output().ok().filter(|output| output.status.success());
        let text = output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned());
        let mut lines = text.iter().flat_map(|text| text.lines()).map(str::to_owned);
        (lines.next(), lines.next().unwrap_or_default())
    }

    /// Cargo, without the variables that `cargo run` set for this program. Build
    /// scripts watch some of them, and would run again.
    pub(super) fn cargo(&self) -> Command {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
                cargo.env_remove(name);
            }
        }
        cargo.current_dir(self.root());
        cargo
    }
}

fn find_suites(metadata: &Metadata) -> Result<Vec<(usize, usize)>, Error> {
    let mut suites = Vec::new();
    for (package_index, package) in metadata.packages.iter().enumerate() {
        let Some(racelaw) = racelaw_name(package) else {
            continue;
        };
        for (index, target) in package.targets.iter().enumerate() {
            if target.is_test() && mentions::is_suite(target.src_path.as_std_path(), &racelaw)? {
                suites.push((package_index, index));
            }
        }
    }
    Ok(suites)
}

impl SuiteTarget<'_> {
    pub fn name(&self) -> String {
        format!("{}/{}", self.package.name, self.target.name)
    }

    pub fn folder(&self) -> &Path {
        package_folder(self.package)
    }
}

pub fn package_folder(package: &Package) -> &Path {
    package
        .manifest_path
        .as_std_path()
        .parent()
        .expect("a manifest is in a folder")
}

/// What `package` calls racelaw, if it depends on it.
pub fn racelaw_name(package: &Package) -> Option<String> {
    let dependency = package
        .dependencies
        .iter()
        .find(|dependency| dependency.name == "racelaw");
    let name = dependency.map(|dependency| dependency.rename.as_deref().unwrap_or("racelaw"));
    name.or((package.name == "racelaw").then_some("racelaw"))
        .map(str::to_owned)
}

/// Leaves a suite out only if every filter is an id or a family that the source
/// shows, and that suite's source shows all its ids and none of those.
fn narrowed<'a>(suites: Vec<SuiteTarget<'a>>, filters: &[String]) -> Vec<SuiteTarget<'a>> {
    if filters.is_empty() || suites.len() == 1 {
        return suites;
    }
    let ids: Vec<_> = suites
        .iter()
        .map(|suite| Ids::written_in(suite.folder()))
        .collect();
    let holds = |ids: &Ids, filter: &str| ids.found.iter().any(|id| names_id(filter, id));
    if !filters
        .iter()
        .all(|filter| ids.iter().any(|ids| holds(ids, filter)))
    {
        return suites;
    }
    let needed = |ids: &Ids| !ids.complete || filters.iter().any(|filter| holds(ids, filter));
    suites
        .into_iter()
        .zip(&ids)
        .filter(|(_, ids)| needed(ids))
        .map(|(suite, _)| suite)
        .collect()
}
