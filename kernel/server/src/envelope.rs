//! Reading the JSON and the headers around a call.
//!
//! Invariant: a body that could be read in two ways is refused.

use std::sync::Arc;

use axum::body::Bytes;
use axum::http::HeaderMap;
use episode_kernel::Json;
use episode_kernel::json::{Object, Syntax};
use episode_ors::{Code, Refusal};
use tokio::sync::OwnedSemaphorePermit;

const SYNTAX: Syntax = Syntax {
    max_depth: 64,
    duplicate_keys: false,
    ..Syntax::FILE
};

/// Reading more than this takes long enough to hold up other requests.
const QUICK_BYTES: usize = 32 << 10;

/// A body's part of the memory limit.
pub(crate) type Share = Arc<Option<OwnedSemaphorePermit>>;

/// A whole body.
#[derive(Clone)]
pub(crate) struct Payload {
    pub bytes: Bytes,
    pub share: Share,
}

/// A body's members, each of which the route has listed.
pub(crate) struct Envelope(Object);

impl Payload {
    /// Parses the body for `handle`, off the threads that answer requests if it is large.
    pub fn open<T>(
        &self,
        keys: &[&str],
        handle: impl FnOnce(Envelope) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let work = || handle(Envelope::parse(&self.bytes, keys)?);
        match self.bytes.len() <= QUICK_BYTES {
            true => work(),
            false => tokio::task::block_in_place(work),
        }
    }
}

impl Envelope {
    fn parse(bytes: &[u8], keys: &[&str]) -> Result<Self, Refusal> {
        if bytes.is_empty() {
            return Ok(Self(Object::default()));
        }
        let body = Json::parse_with(bytes, SYNTAX).map_err(|error| {
            Code::BadRequest.because(format_args!("the body is not strict JSON: {error}"))
        })?;
        let Json::Object(members) = body else {
            return Err(Code::BadRequest.because("the body must be a JSON object"));
        };
        if let Some(extra) = members.keys().find(|key| !keys.contains(key)) {
            let message = format!("the body has the key {extra:?}, and may only have {keys:?}");
            return Err(Code::BadRequest.because(message));
        }
        Ok(Self(members))
    }

    /// A member, or null.
    pub fn take(&mut self, key: &str) -> Json {
        self.0.remove(key).unwrap_or_default()
    }

    fn typed<'a, T>(
        &'a self,
        key: &str,
        kind: &str,
        read: impl FnOnce(&'a Json) -> Option<T>,
    ) -> Result<Option<T>, Refusal> {
        let mistyped = || Code::BadRequest.because(format_args!("`{key}` must be {kind}"));
        let given = self.0.get(key).filter(|value| !value.is_null());
        given
            .map(|value| read(value).ok_or_else(mistyped))
            .transpose()
    }

    pub fn text(&self, key: &str) -> Result<Option<&str>, Refusal> {
        self.typed(key, "a string", Json::as_str)
    }

    pub fn integer(&self, key: &str) -> Result<Option<i64>, Refusal> {
        self.typed(key, "a 64-bit integer", Json::as_i64)
    }
}

pub(crate) fn required<T>(name: &str, value: Option<T>) -> Result<T, Refusal> {
    value.ok_or_else(|| Code::BadRequest.because(format_args!("`{name}` is required")))
}

/// A header that, if it is sent, is sent once and is 1 to `longest` visible ASCII bytes.
pub(crate) fn token_header(
    headers: &HeaderMap,
    name: &str,
    longest: usize,
) -> Result<Option<String>, Refusal> {
    let mut values = headers.get_all(name).iter();
    let Some(value) = values.next() else {
        return Ok(None);
    };
    let is_token = |text: &&str| {
        (1..=longest).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_graphic())
    };
    match (value.to_str().ok().filter(is_token), values.next()) {
        (Some(token), None) => Ok(Some(token.to_owned())),
        _ => Err(Code::BadRequest.because(format_args!(
            "`{name}` must be sent once, as 1 to {longest} visible ASCII bytes"
        ))),
    }
}
