//! The four adapters, which turn answers and errors into what a view may show.
//!
//! Invariant: an adapter never retries and never invents a row. It passes the plane's rows through
//! as they came, and behaves the same on a [`Client`] as on in-process [`Tools`].

mod activity;
mod catch_up;
mod compose;
mod mirror;

use std::sync::Arc;
use std::time::SystemTime;

use futures_util::future::BoxFuture;
use racelaw_seams::Clock;
use serde::Serialize;
use serde_json::Value;

pub use activity::Activity;
pub use catch_up::{CatchUp, Source, Window};
pub use compose::Draft;
pub use mirror::{Admission, AdmissionState, Limit, Mirror, Page};

use crate::{Arguments, Client, Error, Identity, Refusal, Seams, Transport};

const DEFAULT_LIMIT: usize = 50;
const LONGEST_REASON: usize = 240;

/// Something that answers the plane's tools: the client, or services in this process.
pub trait Tools: Send + Sync + 'static {
    /// Calls a tool once, and returns its payload.
    fn call<'a>(
        &'a self,
        tool: &'a str,
        arguments: &'a Arguments,
    ) -> BoxFuture<'a, Result<Value, Error>>;
}

impl<R: Seams, T: Transport> Tools for Client<R, T> {
    fn call<'a>(
        &'a self,
        tool: &'a str,
        arguments: &'a Arguments,
    ) -> BoxFuture<'a, Result<Value, Error>> {
        Box::pin(self.call_tool(tool, arguments))
    }
}

/// The adapters, bound to one source of tools and one viewer.
#[derive(Clone)]
pub struct Adapters {
    tools: Arc<dyn Tools>,
    viewer: Identity,
    wall: fn() -> SystemTime,
}

/// How far a view can be trusted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Capability {
    /// Whether the data came.
    pub state: CapabilityState,
    /// When it was read, in RFC 3339.
    pub captured_at: String,
    /// Unless it is wired: the refusal's code and message, cut to 240 characters.
    pub reason: Option<String>,
}

/// Whether a view's data came.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CapabilityState {
    /// All of it came.
    Wired,
    /// A read failed.
    Degraded,
    /// Both reads of a catch-up failed.
    Unavailable,
}

impl Adapters {
    /// Binds the adapters. They take their timestamps from `C`.
    pub fn new<C: Clock>(tools: impl Tools, viewer: Identity) -> Self {
        Self {
            tools: Arc::new(tools),
            viewer,
            wall: C::wall,
        }
    }

    async fn call(&self, tool: &str, arguments: impl Serialize) -> Result<Value, Error> {
        let Ok(Value::Object(arguments)) = serde_json::to_value(arguments) else {
            unreachable!("every adapter passes a JSON object");
        };
        self.tools.call(tool, &arguments).await
    }

    /// The rows of `list_messages`. A payload without them is an error, and not an empty list.
    async fn messages(&self, arguments: Value) -> Result<Vec<Value>, Error> {
        let mut payload = self.call("list_messages", arguments).await?;
        match payload.get_mut("messages").map(Value::take) {
            Some(Value::Array(messages)) => Ok(messages),
            _ => Err(Refusal::MalformedPayload.into()),
        }
    }

    fn capability(&self, failure: Option<&Error>) -> Capability {
        Capability {
            state: failure.map_or(CapabilityState::Wired, |_| CapabilityState::Degraded),
            captured_at: timestamp((self.wall)()),
            reason: failure.map(reason),
        }
    }
}

fn reason(error: &Error) -> String {
    error.to_string().chars().take(LONGEST_REASON).collect()
}

fn timestamp(moment: SystemTime) -> String {
    humantime::format_rfc3339_millis(moment).to_string()
}
