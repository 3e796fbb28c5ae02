//! The HTTP client under the SDK.
//!
//! Invariant: a request goes to the endpoint, once. It is never redirected or retried, and on
//! loopback it never goes through a proxy.

use std::sync::Arc;
use std::time::Duration;

use reqwest::redirect::Policy;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;

use crate::{Cause, Endpoint, Outage};

/// Shorter than servers keep an idle connection. A call sent on one as the server closes it would
/// be ambiguous.
const IDLE_CONNECTION: Duration = Duration::from_secs(1);

pub(super) fn client(endpoint: &Endpoint) -> Result<reqwest::Client, Cause> {
    let no_tls = Cause::Network(Outage::Tls);
    let mut builder = reqwest::Client::builder()
        .tls_backend_preconfigured(tls(endpoint).map_err(|_| no_tls)?)
        .redirect(Policy::none())
        .retry(reqwest::retry::never());
    if endpoint.is_loopback() {
        builder = builder.no_proxy();
    }
    // Reuse can stall 40 ms on a server that leaves Nagle's algorithm on. That is worth risking
    // only to save a TLS handshake.
    builder = if endpoint.is_tls() {
        builder.pool_idle_timeout(IDLE_CONNECTION)
    } else {
        builder.pool_max_idle_per_host(0)
    };
    builder.build().map_err(|_| no_tls)
}

fn tls(endpoint: &Endpoint) -> Result<ClientConfig, rustls::Error> {
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds far faster"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(provider);
    let builder = builder.with_safe_default_protocol_versions()?;
    let builder = if endpoint.is_tls() {
        builder.with_platform_verifier()?
    } else {
        // Plain HTTP must work on a machine that has no trusted roots.
        builder.with_root_certificates(RootCertStore::empty())
    };
    Ok(builder.with_no_client_auth())
}
