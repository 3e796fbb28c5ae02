//! Why a command could not do its job.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use episode_kernel::Refusal;
use episode_kernel::json::JsonError;
use episode_kernel::pack::PackError;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{}: {refusal}", path.display())]
    Refused { path: PathBuf, refusal: Refusal },
    #[error("{}: {error}", path.display())]
    NotPacked { path: PathBuf, error: PackError },
    #[error("{}: {error}", path.display())]
    Unusable { path: PathBuf, error: io::Error },
    #[error("{} is not JSON: {error}", path.display())]
    NotJson { path: PathBuf, error: JsonError },
    #[error(transparent)]
    NotServed(#[from] episode_ors::Refusal),
    #[error("cannot listen on {host}, port {port}: {error}")]
    NotBound {
        host: String,
        port: u16,
        error: io::Error,
    },
    #[error("interrupted")]
    Interrupted,
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Failure {
    pub fn status(&self) -> ExitCode {
        ExitCode::from(if matches!(self, Self::Interrupted) {
            130
        } else {
            2
        })
    }
}
