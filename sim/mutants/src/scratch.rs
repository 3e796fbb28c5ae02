//! The folder under `target` where mutants are built.
//!
//! Invariant: one process uses it at a time, and holds its lock for as long as
//! it may run what was built there.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::PathBuf;

use cargo_metadata::Artifact;
use racelaw_source::syntax::{OVERLAY_VARIABLE, ROOT_VARIABLE};

use crate::cargo::{self, Cargo, Site};
use crate::error::io_at;
use crate::{Error, Plan, Workspace, shared_build};

const MUTANT_VARIABLE: &str = "RACELAW_MUTANT";

/// The scratch folder of a workspace, locked.
pub struct Scratch {
    workspace: Workspace,
    home: PathBuf,
    shared: Site,
    alone: Site,
    _lock: File,
}

/// What Cargo made from a copy of the workspace.
#[derive(Clone)]
pub struct Build {
    /// The root of the copy.
    pub tree: PathBuf,
    /// What was compiled.
    pub artifacts: Vec<Artifact>,
    /// The variables to run it with. No mutant is chosen by these alone.
    pub environment: Vec<(&'static str, OsString)>,
}

impl Scratch {
    /// Locks the folder. If another run has it, calls `on_wait` and waits.
    pub fn open(workspace: &Workspace, on_wait: impl FnOnce()) -> Result<Self, Error> {
        let home = workspace.target.join("racelaw-mutants");
        let take_lock = || {
            fs::create_dir_all(&home)?;
            let lock = File::create(home.join("lock"))?;
            match lock.try_lock() {
                Ok(()) => {}
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) => {
                    on_wait();
                    lock.lock()?;
                }
            }
            Ok(lock)
        };
        let lock = take_lock().map_err(io_at(&home))?;
        let switch = cargo::prepare_switch(workspace, &home)?;
        Ok(Self {
            shared: Site::new(workspace, &home, &switch, "shared")?,
            alone: Site::new(workspace, &home, &switch, "alone")?,
            workspace: workspace.clone(),
            home,
            _lock: lock,
        })
    }

    /// Runs `cargo` on a copy that holds every mutant that can share it.
    /// One that turns out not to is marked in `plan` to be built alone.
    pub fn build_shared(&self, plan: &mut Plan, cargo: Cargo) -> Result<Build, Error> {
        let memory = self.home.join("built-alone");
        let artifacts = shared_build::build(&self.workspace, &self.shared, plan, cargo, &memory)?;
        Ok(self.finished(&self.shared, artifacts))
    }

    /// Runs `cargo` on a copy that holds one mutant. The next such build replaces it.
    pub fn build_alone(&self, plan: &Plan, index: usize, cargo: Cargo) -> Result<Build, Error> {
        let errors = match self
            .alone
            .build(&self.workspace, plan.mutated(index), cargo)?
        {
            Ok(artifacts) => return Ok(self.finished(&self.alone, artifacts)),
            Err(broken) => broken.text,
        };
        Err(Error::MutantBuild {
            name: plan.mutants()[index].name.clone(),
            errors,
        })
    }

    /// The variables that make a mutant active, to be set after those of its build.
    pub fn activate(
        &self,
        plan: &Plan,
        index: usize,
    ) -> Result<Vec<(&'static str, OsString)>, Error> {
        let name = &plan.mutants()[index].name;
        let overlay = self.home.join("overlays").join(name);
        let write = || -> io::Result<()> {
            if overlay.exists() {
                fs::remove_dir_all(&overlay)?;
            }
            for (file, text) in plan.mutated(index) {
                let path = overlay.join(file);
                fs::create_dir_all(path.parent().unwrap_or(&overlay))?;
                fs::write(path, text)?;
            }
            Ok(())
        };
        write().map_err(io_at(&overlay))?;
        Ok(vec![
            (MUTANT_VARIABLE, name.into()),
            (OVERLAY_VARIABLE, overlay.into()),
        ])
    }

    fn finished(&self, site: &Site, artifacts: Vec<Artifact>) -> Build {
        let mut environment = site.environment.clone();
        environment.extend([
            (ROOT_VARIABLE, self.workspace.root.clone().into()),
            // No mutant has this name, so source checks read the real files.
            (OVERLAY_VARIABLE, self.home.join("overlays/.none").into()),
            (MUTANT_VARIABLE, OsString::new()),
        ]);
        Build {
            tree: site.tree.clone(),
            artifacts,
            environment,
        }
    }
}
