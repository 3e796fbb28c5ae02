//! Event streams, as the Open Reward Standard's client reads them.
//!
//! Invariant: every stream closes with `end` or `error`, since the client
//! reconnects for ever to one that does not.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use episode_kernel::Json;
use episode_ors::{Code, Outcome, Reason};
use futures_util::future::BoxFuture;
use futures_util::{Stream, StreamExt, stream};

const PIECE_BYTES: usize = 4096;
const PING: &str = ": ping\n\n";

/// `data` must be one line.
pub(crate) fn event(name: &str, data: &str) -> String {
    format!("event: {name}\ndata: {data}\n\n")
}

/// A result as the events that carry it: `chunk`s, and then `end`.
///
/// The client trims each piece and decodes it alone, so they are ASCII with no spaces.
fn pieces(result: &Json) -> String {
    // Canonical JSON has a space, or anything but ASCII, only inside a string.
    let mut line = String::new();
    for unit in result.canonical().encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii_graphic() => line.push(byte.into()),
            _ => line += &format!("\\u{unit:04x}"),
        }
    }
    let (mut events, mut rest) = (String::new(), line.as_str());
    while rest.len() > PIECE_BYTES {
        let (piece, after) = rest.split_at(PIECE_BYTES);
        events += &event("chunk", piece);
        rest = after;
    }
    events + &event("end", rest)
}

/// The last events of a call.
pub(crate) fn ending(outcome: Outcome) -> String {
    let (ok, key, value) = match outcome {
        Ok(output) => (true, "output", Json::clone(&output)),
        Err(refusal) => match refusal.reason() {
            Reason::Own(Code::ScoringFailed | Code::PublishFailed) => {
                return event("error", &refusal.to_string());
            }
            _ => (false, "error", refusal.to_string().into()),
        },
    };
    pieces(&Json::object([("ok", ok.into()), (key, value)]))
}

fn respond(events: impl Stream<Item = String> + Send + 'static) -> Response {
    let headers = [
        (CONTENT_TYPE, "text/event-stream"),
        (CACHE_CONTROL, "no-cache"),
    ];
    let body = Body::from_stream(events.map(Ok::<_, Infallible>));
    (headers, body).into_response()
}

/// A stream whose events are all known.
pub(crate) fn at_once(events: String) -> Response {
    respond(stream::iter([events]))
}

/// The call's id, pings while it works, and its ending.
pub(crate) fn of_call(
    call_id: &str,
    outcome: BoxFuture<'static, Outcome>,
    ping_interval: Duration,
) -> Response {
    let rest = stream::unfold(Some(outcome), move |waiting| async move {
        let mut outcome = waiting?;
        match tokio::time::timeout(ping_interval, &mut outcome).await {
            Ok(outcome) => Some((ending(outcome), None)),
            Err(_) => Some((PING.to_owned(), Some(outcome))),
        }
    });
    respond(stream::iter([event("task_id", call_id)]).chain(rest))
}
