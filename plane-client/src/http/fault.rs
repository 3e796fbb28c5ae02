//! From the SDK's errors to faults.
//!
//! Invariant: `SessionExpired` comes only from the SDK's variant of that name, on the call's own
//! POST. Text can choose a cause, and can never permit a replay.

use std::error::Error;
use std::io;

use rmcp::ServiceError;
use rmcp::service::ClientInitializeError;
use rmcp::transport::streamable_http_client::{SseError, StreamableHttpError};

use crate::{Cause, Fault, Outage, Violation};

pub(super) type HttpError = StreamableHttpError<reqwest::Error>;

pub(super) const MALFORMED: Cause = Cause::Protocol(Violation::Malformed);
const OVERSIZED: Cause = Cause::Protocol(Violation::Oversized);
const BROKEN: Cause = Cause::Network(Outage::Broken);

/// `trouble` gives the cause of an error that the SDK passes on with none.
pub(super) fn of_call(error: &ServiceError, trouble: impl FnOnce() -> Option<Cause>) -> Fault {
    match error {
        ServiceError::TransportSend(send) => match send.error.downcast_ref::<HttpError>() {
            Some(error) => of_request(error),
            None => MALFORMED.into(),
        },
        ServiceError::McpError(error) => Cause::Rpc(error.code.0).into(),
        ServiceError::TransportClosed => trouble().unwrap_or(MALFORMED).into(),
        _ => MALFORMED.into(),
    }
}

pub(super) fn of_handshake(
    error: &ClientInitializeError,
    trouble: impl FnOnce() -> Option<Cause>,
) -> Cause {
    match error {
        ClientInitializeError::JsonRpcError(error) => Cause::Rpc(error.code.0),
        ClientInitializeError::NoCompatibleProtocolVersion { .. } => {
            Cause::Protocol(Violation::Version)
        }
        _ => trouble().unwrap_or(MALFORMED),
    }
}

pub(super) fn of_request(error: &HttpError) -> Fault {
    Fault::Other(match error {
        HttpError::SessionExpired => return Fault::SessionExpired,
        HttpError::Client(error) => of_connection(error),
        HttpError::Sse(error) => of_stream(error),
        HttpError::HttpStatus(error) => Cause::Http(error.status),
        HttpError::AuthRequired(_) => Cause::Http(401),
        HttpError::InsufficientScope(_) => Cause::Http(403),
        HttpError::UnexpectedServerResponse(text) => status_in(text).map_or(MALFORMED, Cause::Http),
        HttpError::ResponseBodyTooLarge { .. } => OVERSIZED,
        HttpError::Io(error) if is_oversized(error) => OVERSIZED,
        HttpError::Io(_) | HttpError::UnexpectedEndOfStream => BROKEN,
        HttpError::TransportChannelClosed => Cause::Closed,
        _ => MALFORMED,
    })
}

pub(super) fn of_stream(error: &SseError) -> Cause {
    match error {
        // The SDK keeps the type of this error to itself.
        SseError::Body(error) if error.to_string().starts_with("SSE event exceeded") => OVERSIZED,
        SseError::Body(error) if error.downcast_ref().is_some_and(is_oversized) => OVERSIZED,
        SseError::Body(_) => BROKEN,
        _ => MALFORMED,
    }
}

fn is_oversized(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::FileTooLarge
}

fn of_connection(error: &reqwest::Error) -> Cause {
    match error.status() {
        Some(status) => Cause::Http(status.as_u16()),
        None if !error.is_connect() => BROKEN,
        None if is_tls(error) => Cause::Network(Outage::Tls),
        None => Cause::Network(Outage::Connect),
    }
}

fn is_tls(error: &(dyn Error + 'static)) -> bool {
    // An `io::Error` leaves the error that it wraps out of the chain of sources.
    let inner = match error.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as &dyn Error),
        None => error.source(),
    };
    error.is::<rustls::Error>() || inner.is_some_and(is_tls)
}

/// The status that the SDK puts in front of a body that it quotes.
fn status_in(text: &str) -> Option<u16> {
    text.strip_prefix("HTTP ")?.get(..3)?.parse().ok()
}
