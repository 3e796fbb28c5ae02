//! The compose adapter: one message, sent once.
//!
//! Invariant: only the fields of a [`Draft`] reach the plane, which stamps the sender itself.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Adapters;
use crate::Error;

/// A message to send. Deserialising one drops every other field.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Draft {
    /// The recipient.
    pub to: String,
    /// The subject line.
    pub subject: String,
    /// The text.
    pub body: String,
    /// The plane's name for its priority.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority: Option<String>,
    /// Whether to leave the recipient asleep.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wake_suppressed: Option<bool>,
    /// The tickets that it is about, in the plane's notation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub related_tickets: Option<Vec<Value>>,
}

impl Adapters {
    /// Sends `draft`, and returns the plane's receipt or the error as it is.
    pub async fn compose(&self, draft: &Draft) -> Result<Value, Error> {
        self.call("add_message", draft).await
    }
}
