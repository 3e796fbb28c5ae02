//! Finding the programs that tests run.
//!
//! Invariant: a tool is probed until it has once resolved, and never again, so
//! the facts in a receipt are those of the program that ran.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use racelaw_seams::{Exit, Processes, Real};

use super::Toolchain;
use crate::identity::hash;
use crate::json::Json;
use crate::plan::{PYTHON_PROFILE, PYTHON_TOOLS, TestPlan};
use crate::process::{Capped, locate};

const PROBE_LIMIT: Duration = Duration::from_secs(15);
const PROBE_BYTES: usize = 16 << 10;
/// What is on `PATH` may be a version manager's script, which works neither
/// confined nor in an empty environment. The interpreter says where it is.
const WHERE_AM_I: &str =
    "import sys; print(sys.executable, sys.prefix, sys.base_prefix, sep='\\n')";

/// Why a tool is not to be had. The words enter ids.
#[derive(Debug, thiserror::Error)]
pub(super) enum ToolError {
    #[error("the toolchain profile `{0}` is not known")]
    Profile(String),
    #[error("`{0}` is not a tool of {PYTHON_PROFILE}")]
    NotAdmitted(String),
    #[error("`{0}` is not on PATH")]
    NotFound(String),
    #[error("`{0}` does not run")]
    Broken(String),
    #[error("interrupted")]
    Interrupted,
}

/// A program that is ready to be launched.
#[derive(Clone)]
pub(super) struct Tool {
    pub program: PathBuf,
    /// The files and folders that it needs to read.
    pub installation: Vec<PathBuf>,
    facts: Json,
}

#[derive(Clone)]
pub(super) struct Tools {
    pub processes: Arc<dyn Processes>,
    /// By position in [`PYTHON_TOOLS`].
    resolved: Arc<[OnceLock<Tool>; 2]>,
}

impl Default for Tools {
    fn default() -> Self {
        Self::on(Arc::new(Real))
    }
}

fn installed_under(prefix: &Path) -> [PathBuf; 5] {
    ["bin", "lib", "lib64", "libexec", "pyvenv.cfg"].map(|part| prefix.join(part))
}

impl Tools {
    pub fn on(processes: Arc<dyn Processes>) -> Self {
        Self {
            processes,
            resolved: Arc::default(),
        }
    }

    /// Requires every tool of a plan to resolve.
    pub fn resolve(&self, plan: &TestPlan) -> Result<BTreeMap<String, &Tool>, ToolError> {
        match &plan.toolchain_profile {
            None => Ok(BTreeMap::new()),
            Some(profile) if profile != PYTHON_PROFILE => Err(ToolError::Profile(profile.clone())),
            Some(_) => plan
                .commands
                .iter()
                .map(|command| Ok((command.program.clone(), self.python(&command.program)?)))
                .collect(),
        }
    }

    pub fn toolchain(&self, plan: &TestPlan) -> Option<Toolchain> {
        let profile = Some(plan.toolchain_profile.clone()?);
        let facts = self
            .resolve(plan)
            .ok()?
            .into_iter()
            .map(|(name, tool)| (name, tool.facts.clone()));
        Some(Toolchain {
            profile,
            resolved: Json::object(facts),
        })
    }

    pub fn first_missing<'a>(&self, plan: &'a TestPlan) -> Option<&'a str> {
        // A plan that names no tool of its profile fails alike on every host.
        let on_host = |name: &&str| match &plan.toolchain_profile {
            Some(profile) => profile == PYTHON_PROFILE && PYTHON_TOOLS.contains(name),
            None => name.starts_with('/') || !name.contains('/'),
        };
        let names = plan.commands.iter().map(|command| command.program.as_str());
        names.filter(on_host).find(|name| {
            !self
                .launchable(name, Path::new(""))
                .is_ok_and(|tool| tool.program.exists())
        })
    }

    /// The program that `name` means to a command that starts in `folder`.
    pub fn launchable(&self, name: &str, folder: &Path) -> io::Result<Tool> {
        if PYTHON_TOOLS.contains(&name) {
            return self.python(name).cloned().map_err(|error| match error {
                ToolError::Interrupted => ErrorKind::Interrupted.into(),
                _ => ErrorKind::NotFound.into(),
            });
        }
        let program = locate(&*self.processes, name, folder)?;
        let mut installation = Vec::new();
        // A program in the copy may be a link that a candidate made, and earns no rights.
        if name.starts_with('/') || !name.contains('/') {
            let file = fs::canonicalize(&program)?;
            let prefix = file
                .parent()
                .filter(|folder| folder.ends_with("bin"))
                .and_then(Path::parent);
            installation.extend(prefix.into_iter().flat_map(installed_under));
            installation.push(file);
        }
        Ok(Tool {
            program,
            installation,
            facts: Json::Null,
        })
    }

    fn python(&self, name: &str) -> Result<&Tool, ToolError> {
        let at = PYTHON_TOOLS.iter().position(|tool| *tool == name);
        let slot = &self.resolved[at.ok_or_else(|| ToolError::NotAdmitted(name.to_owned()))?];
        if let Some(tool) = slot.get() {
            return Ok(tool);
        }
        let found = [name, "python3"]
            .iter()
            .find_map(|name| self.processes.find(name.as_ref()));
        // Probing holds nothing that another caller could wait for.
        let tool = self.probe(&found.ok_or_else(|| ToolError::NotFound(name.to_owned()))?);
        let tool = tool.map_err(|error| match error.kind() {
            ErrorKind::Interrupted => ToolError::Interrupted,
            _ => ToolError::Broken(name.to_owned()),
        })?;
        Ok(slot.get_or_init(|| tool))
    }

    fn probe(&self, found: &Path) -> io::Result<Tool> {
        let output_of = |args: &[&str]| {
            let mut command = Command::new(found);
            command.args(args);
            let (mut out, mut err) = (Capped::new(PROBE_BYTES), Capped::new(PROBE_BYTES));
            match self
                .processes
                .run(command, PROBE_LIMIT, &mut out, &mut err)?
            {
                Exit::Code(0) => {
                    Ok([out, err].map(|stream| String::from_utf8_lossy(&stream.kept).into_owned()))
                }
                _ => Err(io::Error::from(ErrorKind::InvalidData)),
            }
        };
        let version = output_of(&["--version"])?.concat();
        let [places, _] = output_of(&["-I", "-c", WHERE_AM_I])?;
        let mut places = places.lines().map(Path::new);
        let program = places.next().ok_or(ErrorKind::InvalidData)?.to_owned();
        let facts = Json::object([
            ("executable_digest", hash(&fs::read(found)?).into()),
            (
                "version",
                version
                    .trim()
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .trim()
                    .into(),
            ),
        ]);
        Ok(Tool {
            program,
            installation: places.flat_map(installed_under).collect(),
            facts,
        })
    }
}
