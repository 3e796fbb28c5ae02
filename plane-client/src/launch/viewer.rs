//! Who the host claims to be.
//!
//! Invariant: a claim comes from the identity sources alone, and there is no default.

use serde::Serialize;

use super::LaunchError;
use crate::Identity;

/// A place to look for a login, such as an environment variable.
pub trait IdentitySource: Send + Sync {
    /// The login that it holds, if any.
    fn login(&self) -> Option<Login>;
}

impl<F: Fn() -> Option<Login> + Send + Sync> IdentitySource for F {
    fn login(&self) -> Option<Login> {
        self()
    }
}

/// What an identity source found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Login {
    /// The GitHub login.
    pub github_login: String,
    /// A name to show.
    pub username: Option<String>,
    /// The name of the source.
    pub source: String,
}

/// The agent that the host acts as.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Viewer {
    /// The GitHub login.
    pub user_id: String,
    /// The name to show, which is the login unless the source gave another.
    pub username: String,
    /// The login, normalised.
    pub agent_identity_node_id: Identity,
    /// The source that gave the login.
    pub source: String,
}

/// The claim of the first source that has a login. Nobody has verified it yet.
pub fn claim(sources: &[Box<dyn IdentitySource>]) -> Result<Viewer, LaunchError> {
    let login = sources.iter().find_map(|source| source.login());
    let login = login.ok_or(LaunchError::ViewerUnresolved)?;
    let identity = Identity::normalise(&login.github_login);
    let username = login.username.filter(|name| !name.is_empty());
    Ok(Viewer {
        agent_identity_node_id: identity.ok_or(LaunchError::ViewerUnresolved)?,
        username: username.unwrap_or_else(|| login.github_login.clone()),
        user_id: login.github_login,
        source: login.source,
    })
}
