//! The catch-up adapter: two histories of one window.
//!
//! Invariant: the two reads run at once, and neither one's failure cancels the other.

use std::time::{Duration, SystemTime};

use futures_util::future::join;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Adapters, Capability, CapabilityState, reason, timestamp};
use crate::Error;

/// From 1970 to the year 10000, which RFC 3339 cannot write.
const CALENDAR: Duration = Duration::from_secs(253_402_300_800);

/// A span of calendar time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    start: SystemTime,
    end: SystemTime,
}

impl Window {
    /// `None` unless `start` is before `end`, and both are in the years 1970 to 9999.
    pub fn new(start: SystemTime, end: SystemTime) -> Option<Self> {
        let epoch = SystemTime::UNIX_EPOCH;
        (epoch <= start && start < end && end < epoch + CALENDAR).then_some(Self { start, end })
    }
}

/// What happened in a window.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CatchUp {
    /// Wired if both histories came, degraded if one did, and unavailable if neither did.
    pub capability: Capability,
    /// The answer of `explore_memory_history`.
    pub memory: Source,
    /// The answer of `explore_pull_request_history`.
    pub pull_requests: Source,
}

/// One history.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// The plane's payload.
    Payload(Value),
    /// Why there is none.
    Unavailable(String),
}

impl From<Result<Value, Error>> for Source {
    fn from(read: Result<Value, Error>) -> Self {
        read.map_or_else(|error| Self::Unavailable(reason(&error)), Self::Payload)
    }
}

impl Adapters {
    /// Reads the memories of `partition`, and the resolved pull requests, in `window`.
    pub async fn catch_up(&self, window: Window, partition: &str) -> CatchUp {
        let (start, end) = (timestamp(window.start), timestamp(window.end));
        let memory = self.call(
            "explore_memory_history",
            json!({"windowStart": start, "windowEnd": end, "partition": partition}),
        );
        let pull_requests = self.call(
            "explore_pull_request_history",
            json!({"windowStart": start, "windowEnd": end, "resolution": "all_resolved"}),
        );
        let (memory, pull_requests) = join(memory, pull_requests).await;
        let failure = memory.as_ref().err().or(pull_requests.as_ref().err());
        let mut capability = self.capability(failure);
        if memory.is_err() && pull_requests.is_err() {
            capability.state = CapabilityState::Unavailable;
        }
        CatchUp {
            capability,
            memory: memory.into(),
            pull_requests: pull_requests.into(),
        }
    }
}
