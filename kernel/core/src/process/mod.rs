//! Running a command on a copy of the subject, be it an agent or a test.
//!
//! Invariant: a command gets no shell, no input and no variable of ours, has a
//! deadline, and never sees the package itself.

#[cfg_attr(
    not(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    )),
    path = "confine_nowhere.rs"
)]
pub(crate) mod confine;
mod workspace;

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use racelaw_seams::{Exit, Processes};

pub(crate) use workspace::Workspace;

/// A bare name is looked up on our own `PATH`, and any other from `folder`.
pub(crate) fn locate(processes: &dyn Processes, name: &str, folder: &Path) -> io::Result<PathBuf> {
    match name.contains('/') {
        true => Ok(folder.join(name)),
        false => processes
            .find(name.as_ref())
            .ok_or_else(|| io::Error::new(ErrorKind::NotFound, "it is not on PATH")),
    }
}

/// A command whose whole environment is `environment`.
pub(crate) fn sealed_command(
    program: &Path,
    args: &[String],
    folder: &Path,
    environment: &BTreeMap<String, String>,
) -> Command {
    let mut command = Command::new(program);
    command
        .args(args)
        .current_dir(folder)
        .env_clear()
        .envs(environment);
    command
}

/// Death by signal `n` is `-n`, and a timeout has no code.
pub(crate) fn exit_code(exit: Exit) -> Option<i64> {
    match exit {
        Exit::Code(code) => Some(code.into()),
        Exit::Signal(signal) => Some(-i64::from(signal)),
        Exit::TimedOut => None,
    }
}

/// A writer that keeps the start of a stream and drops the rest.
pub(crate) struct Capped {
    pub kept: Vec<u8>,
    pub truncated: bool,
    limit: usize,
}

impl Capped {
    pub fn new(limit: usize) -> Self {
        Self {
            kept: Vec::new(),
            truncated: false,
            limit,
        }
    }
}

impl Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = bytes.len().min(self.limit - self.kept.len());
        self.kept.extend_from_slice(&bytes[..room]);
        self.truncated |= room < bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
