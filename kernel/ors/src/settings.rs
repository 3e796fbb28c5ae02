//! What an adapter is started with.

use std::path::PathBuf;
use std::time::Duration;

use episode_kernel::{Catalog, Options, Package};

use crate::Refusal;

/// How long a session may go unused, unless [`Settings`] says otherwise.
pub const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_secs(900);

/// The one split that an adapter serves.
#[derive(Clone, Debug)]
pub struct Offer {
    /// The id of the environment.
    pub env_id: String,
    /// The name of the split.
    pub split: String,
    /// Its tasks.
    pub catalog: Catalog,
}

impl Offer {
    /// A split of `package`, by default its only one, or else `all`.
    pub fn of(package: &Package, split: Option<&str>) -> Result<Self, Refusal> {
        let split = split.unwrap_or(package.default_split());
        Ok(Self {
            env_id: package.id().to_owned(),
            split: split.to_owned(),
            catalog: package.split(split)?,
        })
    }
}

/// How an adapter scores and stores.
#[derive(Clone)]
pub struct Settings {
    /// The folder for the episodes, created if absent.
    pub output: PathBuf,
    /// The kernel's options. The profile is always that of submissions, and the
    /// session limit counts finished sessions too.
    pub scoring: Options,
    /// How long a session may go unused before it is closed.
    pub idle_timeout: Duration,
    /// The word that this adapter's unfinished bundles are named by.
    pub owner: String,
    /// Whether an owner may still be writing. Start-up removes what the others left.
    pub is_alive: fn(&str) -> bool,
}

impl Settings {
    /// The defaults: the owner is this process's id, and every owner counts as alive.
    pub fn new(output: impl Into<PathBuf>) -> Self {
        Self {
            output: output.into(),
            scoring: Options::default(),
            idle_timeout: DEFAULT_IDLE_TIMEOUT,
            owner: std::process::id().to_string(),
            is_alive: |_| true,
        }
    }
}
