//! The endpoint policy.
//!
//! Invariant: an [`Endpoint`] is HTTPS or is on loopback, and holds no credentials, query or
//! fragment.

use std::fmt;

use thiserror::Error;
use url::Url;

const LOOPBACK_HOSTS: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

/// A plane's URL in canonical form: its origin, and its path without trailing slashes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    canonical: String,
    loopback: bool,
    tls: bool,
}

/// The rule that an endpoint breaks. It never repeats the input, which may hold a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum EndpointRule {
    /// It is blank, or is not a URL.
    #[error("the endpoint is not a URL such as https://plane.example/mcp")]
    Malformed,
    /// It has a user name or a password.
    #[error("the endpoint must not hold a user name or password")]
    Credentials,
    /// Its scheme is not HTTP's.
    #[error("the endpoint must start with https://, or http:// on loopback")]
    Scheme,
    /// It would send the bearer across a network in the clear.
    #[error("plain http is allowed only to localhost, 127.0.0.1 or [::1], so use https")]
    PlainRemote,
}

impl Endpoint {
    /// Checks `text` against the policy.
    pub fn parse(text: &str) -> Result<Self, EndpointRule> {
        let url = Url::parse(text.trim()).map_err(|_| EndpointRule::Malformed)?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(EndpointRule::Credentials);
        }
        let host = url.host_str().unwrap_or_default();
        let loopback = LOOPBACK_HOSTS.contains(&host);
        let tls = url.scheme() == "https";
        if !tls && url.scheme() != "http" {
            return Err(EndpointRule::Scheme);
        }
        if !tls && !loopback {
            return Err(EndpointRule::PlainRemote);
        }
        let canonical = url.origin().ascii_serialization() + url.path().trim_end_matches('/');
        Ok(Self {
            canonical,
            loopback,
            tls,
        })
    }

    /// The canonical form.
    pub fn as_str(&self) -> &str {
        &self.canonical
    }

    /// Whether the host is this machine.
    pub fn is_loopback(&self) -> bool {
        self.loopback
    }

    /// Whether the scheme is `https`.
    pub fn is_tls(&self) -> bool {
        self.tls
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.canonical)
    }
}
