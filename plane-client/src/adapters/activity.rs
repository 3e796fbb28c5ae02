//! The activity adapter: the latest messages of every box.

use serde::Serialize;
use serde_json::{Value, json};

use super::{Adapters, Capability, DEFAULT_LIMIT};

/// Recent messages. There are none unless the capability is wired.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Activity {
    /// Whether the read worked.
    pub capability: Capability,
    /// The plane's rows.
    pub messages: Vec<Value>,
}

impl Adapters {
    /// Reads the latest `limit` messages, or 50.
    pub async fn activity(&self, limit: Option<usize>) -> Activity {
        let limit = limit.unwrap_or(DEFAULT_LIMIT);
        let arguments = json!({"box": "all", "status": "all", "limit": limit});
        let read = self.messages(arguments).await;
        Activity {
            capability: self.capability(read.as_ref().err()),
            messages: read.unwrap_or_default(),
        }
    }
}
