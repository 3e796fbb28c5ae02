//! From a workspace to its laws: find the suites, build them, and ask each what it holds.

mod build;
mod mentions;
mod unlisted;
mod workspace;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

pub use build::Build;
use racelaw_protocol::{LawId, LawInfo, Regressions, Supervisor};
pub use workspace::{Workspace, package_folder, racelaw_name};

use crate::error::Error;

/// Variables to add to a process's environment.
pub type Env = Vec<(&'static str, OsString)>;

/// A suite that has been built.
pub struct Suite {
    /// `PACKAGE/TARGET`.
    pub name: String,
    pub executable: PathBuf,
    /// Its package's folder, in which its laws run.
    pub folder: PathBuf,
    pub regressions: Regressions,
    /// Its root file in the user's own tree, even if a copy was built.
    source: PathBuf,
    /// The root of that tree.
    workspace: PathBuf,
}

/// A law, and all that it takes to run it.
#[derive(Clone)]
pub struct SuiteLaw {
    pub info: LawInfo,
    pub suite: Arc<Suite>,
    /// Added to the environment of its workers.
    pub env: Env,
}

impl Suite {
    /// Gives `command` the surroundings that `cargo test` gives a test.
    pub fn surround(&self, mut command: Command, env: &Env) -> Command {
        command
            .current_dir(&self.folder)
            .env("CARGO_MANIFEST_DIR", &self.folder);
        command.envs(env.iter().cloned());
        command
    }

    pub fn worker(&self, env: &Env) -> Command {
        self.surround(Command::new(&self.executable), env)
    }
}

/// The laws of `suites` in the order of their ids, each to be run with `env`.
/// An id that two suites use becomes one law with a problem.
pub fn laws(suites: &[Arc<Suite>], env: &Env) -> Result<Vec<SuiteLaw>, Error> {
    let mut laws = Vec::new();
    for suite in suites {
        let listed = Supervisor::default().list(suite.worker(env));
        let mut listed = listed.map_err(|source| Error::Suite {
            suite: suite.name.clone(),
            source,
        })?;
        unlisted::add(&mut listed, &suite.source, &suite.workspace);
        let (suite, env) = (|| suite.clone(), || env.clone());
        laws.extend(listed.into_iter().map(|info| SuiteLaw {
            info,
            suite: suite(),
            env: env(),
        }));
    }
    laws.sort_by(|one, other| one.info.id.cmp(&other.info.id));
    laws.dedup_by(|later, kept| {
        let doubled = later.info.id == kept.info.id;
        if doubled {
            let (id, one, other) = (&kept.info.id, &kept.suite.name, &later.suite.name);
            kept.info.problem = Some(format!("{id} is used twice: in {one} and in {other}"));
        }
        doubled
    });
    Ok(laws)
}

/// The law `id` among `laws`, which are in the order of their ids.
pub fn find<'a>(laws: &'a [SuiteLaw], id: &LawId) -> Option<&'a SuiteLaw> {
    let found = laws.binary_search_by(|law| law.info.id.cmp(id));
    found.ok().map(|index| &laws[index])
}
