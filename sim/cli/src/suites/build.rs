//! Building suites, with one call of Cargo.
//!
//! Invariant: features are resolved over every suite's package, whichever suites are built, so
//! a filter changes neither what a law runs against nor what must be compiled again.

use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::thread;

use cargo_metadata::{Artifact, Message};
use racelaw_protocol::{Backend, Regressions};

use super::workspace::{SuiteTarget, racelaw_name};
use super::{Suite, Workspace};
use crate::args::CargoArgs;
use crate::console::Console;
use crate::error::Error;

/// How to build a workspace's suites.
pub struct Build<'a> {
    pub workspace: &'a Workspace,
    pub cargo: &'a CargoArgs,
    pub backend: Backend,
}

impl Build<'_> {
    /// Builds the suites that `filters` may need.
    pub fn suites(&self, filters: &[String], console: &Console) -> Result<Vec<Arc<Suite>>, Error> {
        let targets = self.workspace.suites_for(filters)?;
        let built = artifacts(self.command(&targets), console);
        console.rest();
        self.collect(&targets, &built?, self.workspace.root())
    }

    /// The suites among `artifacts`, which were built from the workspace, or its copy, at `root`.
    pub fn collect(
        &self,
        targets: &[SuiteTarget<'_>],
        artifacts: &[Artifact],
        root: &Path,
    ) -> Result<Vec<Arc<Suite>>, Error> {
        let moved =
            |path: &Path| root.join(path.strip_prefix(self.workspace.root()).unwrap_or(path));
        let suite = |target: &SuiteTarget<'_>| {
            let own = |built: &&Artifact| {
                built.target.src_path == moved(target.target.src_path.as_ref())
                    && built.manifest_path == moved(target.package.manifest_path.as_ref())
                    && built.target.name == target.target.name
            };
            let executable = artifacts
                .iter()
                .filter(own)
                .find_map(|own| own.executable.clone());
            let missing = || Error::Build(format!("Cargo made no program for {}", target.name()));
            Ok(Arc::new(Suite {
                name: target.name(),
                executable: executable.ok_or_else(missing)?.into(),
                folder: moved(target.folder()),
                regressions: Regressions::load(target.folder())?,
                source: target.target.src_path.clone().into(),
                workspace: self.workspace.root().to_owned(),
            }))
        };
        targets.iter().map(suite).collect()
    }

    /// The call of Cargo that builds `targets`, in the workspace or in a copy of it.
    pub fn command(&self, targets: &[SuiteTarget<'_>]) -> Command {
        let mut cargo = self.workspace.cargo();
        cargo.args(["test", "--no-run", "--color=never"]);
        cargo.args(self.cargo.release.then_some("--release"));
        let mut features = self.cargo.features.clone();
        cargo.args(
            targets
                .iter()
                .flat_map(|suite| ["--test", &suite.target.name]),
        );
        for SuiteTarget { package, target } in self.workspace.selection_for(targets) {
            let name = format!("{}@{}", package.name, package.version);
            cargo.args(["--package", &name]);
            features.extend(target.required_features.iter().map(|feature| {
                match feature.contains('/') {
                    true => feature.clone(),
                    false => format!("{}/{feature}", package.name),
                }
            }));
            if self.backend != Backend::Sim {
                features
                    .extend(racelaw_name(package).map(|name| format!("{name}/{}", self.backend)));
            }
        }
        cargo.args(features.iter().flat_map(|feature| ["--features", feature]));
        cargo
    }
}

fn artifacts(mut cargo: Command, console: &Console) -> Result<Vec<Artifact>, Error> {
    cargo
        .arg("--message-format=json-render-diagnostics")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = cargo
        .spawn()
        .map_err(Error::io("run", cargo.get_program()))?;
    let stdout = child.stdout.take().expect("stdout is piped");
    let stderr = child.stderr.take().expect("stderr is piped");
    let (artifacts, diagnostics) = thread::scope(|scope| {
        let diagnostics = scope.spawn(|| diagnostics(BufReader::new(stderr), console));
        // Parsing the hundreds of lines about libraries would slow every start.
        let lines = BufReader::new(stdout).lines().map_while(io::Result::ok);
        let programs = lines.filter(|line| line.contains("\"executable\":\""));
        let artifacts = programs.filter_map(|line| match serde_json::from_str(&line) {
            Ok(Message::CompilerArtifact(artifact)) => Some(artifact),
            _ => None,
        });
        (
            artifacts.collect(),
            diagnostics.join().expect("reading does not panic"),
        )
    });
    match child
        .wait()
        .map_err(Error::io("run", cargo.get_program()))?
        .success()
    {
        true => Ok(artifacts),
        false => Err(Error::Build(diagnostics)),
    }
}

/// Shows Cargo's progress as our own, and returns everything else that it said.
fn diagnostics(stderr: impl BufRead, console: &Console) -> String {
    const PROGRESS: [&str; 6] = [
        "Compiling ",
        "Downloading ",
        "Downloaded ",
        "Updating ",
        "Locking ",
        "Blocking ",
    ];
    let mut said = String::new();
    for line in stderr.split(b'\n').map_while(io::Result::ok) {
        let line = String::from_utf8_lossy(&line);
        match PROGRESS
            .iter()
            .any(|verb| line.trim_start().starts_with(verb))
        {
            true => console.busy(format!("building: {}", line.trim())),
            false => said.extend([&line, "\n"]),
        }
    }
    said
}
