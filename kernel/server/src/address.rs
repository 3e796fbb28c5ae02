//! Where the server may listen.
//!
//! Invariant: an [`Address`] is loopback unless its maker allowed otherwise,
//! and no name is looked up to decide that.

use std::net::{IpAddr, Ipv4Addr};

use episode_ors::{Code, Refusal};

/// The host to listen on when none is named.
pub const DEFAULT_HOST: &str = "127.0.0.1";
/// The port to listen on when none is named.
pub const DEFAULT_PORT: u16 = 8080;

/// A host and port that have passed the bind policy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub(crate) host: String,
    pub(crate) port: u16,
}

fn unbracketed(host: &str) -> &str {
    let inner = host
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'));
    inner.unwrap_or(host)
}

/// The address that `host` stands for, if it is `localhost` or a loopback literal.
pub(crate) fn loopback(host: &str) -> Option<IpAddr> {
    if host.eq_ignore_ascii_case("localhost") {
        return Some(Ipv4Addr::LOCALHOST.into());
    }
    let address: IpAddr = unbracketed(host).parse().ok()?;
    address.is_loopback().then_some(address)
}

impl Address {
    /// Applies the policy. Port 0 picks a free one.
    pub fn new(host: &str, port: u16, allow_remote: bool) -> Result<Self, Refusal> {
        let host = match loopback(host) {
            Some(address) => address.to_string(),
            None if allow_remote => unbracketed(host).to_owned(),
            None => {
                let message = format!(
                    "{host:?} is not loopback, and the server has no authentication; \
                     pass --allow-remote to let other machines run candidates' code here"
                );
                return Err(Code::RemoteBindRefused.because(message).with("host", host));
            }
        };
        Ok(Self { host, port })
    }
}
