//! Runs Cargo on a copy of the workspace.
//!
//! Invariant: no artifact of a copy ever stands in for one of the real workspace.
//! Cargo hashes the path of a workspace wrapper into the name of each member's
//! artifacts, so every copy has a wrapper of its own, and only the artifacts of
//! third parties are shared.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, Message};

use crate::error::io_at;
use crate::splices::Texts;
use crate::{Error, Workspace, manifest, mirror};

const SWITCH: &str = include_str!("../assets/switch.rs");

/// Lints are capped because a mutant may leave code unused under `deny(warnings)`.
const WRAPPER: &str = r#"#!/bin/sh
exec "$@" --cap-lints allow -L "dependency=${0%/*}" --extern "racelaw_switch=${0%/*}/libracelaw_switch.SUFFIX"
"#;

/// Makes a command such as `cargo test --no-run`, which names no manifest and no message format.
pub type Cargo<'a> = &'a (dyn Fn() -> Command + Sync);

/// A copy of the workspace that can be built.
pub(crate) struct Site {
    pub tree: PathBuf,
    /// What makes Cargo build this copy apart from every other.
    pub environment: Vec<(&'static str, OsString)>,
}

/// Why a build failed.
pub(crate) struct Broken {
    pub errors: Vec<Diagnostic>,
    /// The errors as the compiler words them, or else what Cargo said.
    pub text: String,
}

fn rustc(workspace: &Workspace) -> Command {
    let mut command = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    command.current_dir(&workspace.root);
    command
}

fn run(command: &mut Command) -> Result<Output, Error> {
    let output = command
        .output()
        .map_err(io_at(Path::new(command.get_program())))?;
    if output.status.code().is_some() {
        Ok(output)
    } else {
        Err(Error::Interrupted)
    }
}

/// Compiles the switch macro, once for each compiler. Returns its folder.
pub(crate) fn prepare_switch(workspace: &Workspace, home: &Path) -> Result<PathBuf, Error> {
    let mut hasher = DefaultHasher::new();
    (SWITCH, WRAPPER, run(rustc(workspace).arg("-vV"))?.stdout).hash(&mut hasher);
    let folder = home.join(format!("switch-{:016x}", hasher.finish()));
    if folder.exists() {
        return Ok(folder);
    }
    let unfinished = home.join("switch-unfinished");
    let source = unfinished.join("racelaw_switch.rs");
    fs::create_dir_all(&unfinished)
        .and_then(|()| fs::write(&source, SWITCH))
        .map_err(io_at(&source))?;
    let flags = [
        "--edition=2021",
        "--crate-type=proc-macro",
        "--extern=proc_macro",
        "--out-dir",
    ];
    let output = run(rustc(workspace).arg(&source).args(flags).arg(&unfinished))?;
    if !output.status.success() {
        return Err(Error::SwitchBuild {
            errors: String::from_utf8_lossy(&output.stderr).into_owned(),
        });
    }
    fs::rename(&unfinished, &folder).map_err(io_at(&folder))?;
    Ok(folder)
}

#[cfg(unix)]
fn make_executable(script: &Path) -> std::io::Result<()> {
    fs::set_permissions(script, std::os::unix::fs::PermissionsExt::from_mode(0o755))
}

#[cfg(not(unix))]
fn make_executable(_: &Path) -> std::io::Result<()> {
    let reason = "mutants are built through a shell script, which needs Unix";
    Err(std::io::Error::new(std::io::ErrorKind::Unsupported, reason))
}

impl Site {
    pub fn new(
        workspace: &Workspace,
        home: &Path,
        switch: &Path,
        name: &str,
    ) -> Result<Self, Error> {
        let wrapper = switch.join(format!("rustc-{name}"));
        let script = WRAPPER.replace("SUFFIX", env::consts::DLL_EXTENSION);
        if fs::read_to_string(&wrapper).ok().as_ref() != Some(&script) {
            fs::write(&wrapper, script).map_err(io_at(&wrapper))?;
        }
        make_executable(&wrapper).map_err(io_at(&wrapper))?;
        let environment = vec![
            ("RUSTC_WORKSPACE_WRAPPER", wrapper.into()),
            ("CARGO_TARGET_DIR", home.join(name).join("target").into()),
            ("CARGO_BUILD_BUILD_DIR", workspace.build.clone().into()),
        ];
        Ok(Self {
            tree: home.join(name).join("tree"),
            environment,
        })
    }

    /// Brings the copy up to date, with `edits` in place of the real files, and runs `cargo` on it.
    pub fn build(
        &self,
        workspace: &Workspace,
        mut edits: Texts,
        cargo: Cargo,
    ) -> Result<Result<Vec<Artifact>, Broken>, Error> {
        manifest::relocate(workspace, &self.tree, &mut edits)?;
        mirror::mirror(workspace, &self.tree, &edits)?;
        let mut cargo = cargo();
        cargo.current_dir(&workspace.root).args([
            "--quiet",
            "--message-format=json",
            "--manifest-path",
        ]);
        let output = run(cargo
            .arg(self.tree.join("Cargo.toml"))
            .envs(self.environment.clone()))?;

        let (mut artifacts, mut errors) = (Vec::new(), Vec::<Diagnostic>::new());
        for message in Message::parse_stream(&output.stdout[..]) {
            match message.map_err(io_at(&self.tree))? {
                Message::CompilerArtifact(artifact) => artifacts.push(artifact),
                Message::CompilerMessage(it)
                    if it.message.level == DiagnosticLevel::Error
                        && !errors.contains(&it.message) =>
                {
                    errors.push(it.message);
                }
                _ => {}
            }
        }
        if output.status.success() {
            return Ok(Ok(artifacts));
        }
        let rendered: String = errors
            .iter()
            .filter_map(|error| error.rendered.as_deref())
            .collect();
        let text = if errors.is_empty() {
            String::from_utf8_lossy(&output.stderr).into_owned()
        } else {
            rendered
        };
        Ok(Err(Broken {
            errors,
            text: text.trim_end().to_owned(),
        }))
    }
}
