//! Replies.
//!
//! Invariant: an event stream is read as the official Python client reads it.
//! An event needs its blank line, and its data loses any leading white space.

use episode_kernel::Json;
use episode_ors::TransportError;
use ureq::http::HeaderMap;

use crate::client::lost;

/// A whole reply.
#[derive(Clone, Debug)]
pub struct Reply {
    /// The HTTP status.
    pub status: u16,
    /// The headers.
    pub headers: HeaderMap,
    /// The body.
    pub body: String,
}

/// Reads `CODE: message`.
fn refusal_in_stream(text: &str) -> TransportError {
    let (code, message) = text.split_once(": ").unwrap_or((text, ""));
    TransportError::Refused {
        code: code.to_owned(),
        message: message.to_owned(),
        detail: Json::Null,
    }
}

impl Reply {
    /// A header's value, if it is there and is text.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The name and data of each event, without the comments.
    pub fn events(&self) -> impl Iterator<Item = (&str, &str)> {
        let whole = self.body.split_inclusive("\n\n");
        whole.filter_map(|event| {
            let event = event.strip_suffix("\n\n")?.strip_prefix("event: ")?;
            let (name, data) = event.split_once("\ndata:")?;
            Some((name, data.trim_start()))
        })
    }

    /// The data of the first event called `name`.
    pub fn event(&self, name: &str) -> Option<&str> {
        (self.events()).find_map(|(found, data)| (found == name).then_some(data))
    }

    /// The JSON of a plain reply, or the output of a call's stream.
    pub fn value(&self) -> Result<Json, TransportError> {
        if self.header("content-type") == Some("text/event-stream") {
            return self.streamed_output();
        }
        let value: Json = self.body.parse().map_err(lost)?;
        match self.status {
            ..400 => Ok(value),
            _ => Err(TransportError::from_json(&value["error"])),
        }
    }

    fn streamed_output(&self) -> Result<Json, TransportError> {
        if let Some(text) = self.event("error") {
            return Err(refusal_in_stream(text));
        }
        let last = self.event("end").ok_or_else(|| lost("the stream is cut"))?;
        let chunks = self.events().filter(|(name, _)| *name == "chunk");
        let line: String = chunks.map(|(_, piece)| piece).chain([last]).collect();
        let result: Json = line.parse().map_err(lost)?;
        match (result["ok"].as_bool(), result["error"].as_str()) {
            (Some(true), None) => Ok(result["output"].clone()),
            (Some(false), Some(text)) => Err(refusal_in_stream(text)),
            _ => Err(lost(
                "the stream's result is neither an output nor an error",
            )),
        }
    }
}
