//! The tools of `plane serve`, over messages kept in memory.
//!
//! Invariant: every stored message has an id of its own, and is from the served identity.

use std::time::SystemTime;

use plane_client::Identity;
use serde::Deserialize;
use serde_json::{Value, json};
use thiserror::Error;

const EVERYONE: &str = "AGENT:*";
const DEFAULT_LIMIT: usize = 50;
/// The most text that the mailbox stores, with 256 bytes counted for each message.
const CAPACITY: usize = 64 << 20;
const MESSAGE_OVERHEAD: usize = 256;

pub struct Mailbox {
    owner: Identity,
    messages: Vec<Message>,
    stored: usize,
}

struct Message {
    id: String,
    sent_at: String,
    draft: Draft,
}

#[derive(Deserialize)]
struct Draft {
    to: String,
    subject: String,
    body: String,
}

#[derive(Deserialize)]
struct Query {
    #[serde(rename = "box")]
    folder: Option<Folder>,
    status: Option<Status>,
    to: Option<String>,
    limit: Option<usize>,
    offset: Option<usize>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Folder {
    All,
    Inbox,
    Outbox,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Status {
    All,
    Read,
    Unread,
}

#[derive(Debug, Error)]
pub enum ToolError {
    #[error("Unknown tool: {0}. The tools are list_permissions, add_message and list_messages")]
    Unknown(String),
    #[error("Invalid arguments: {0}")]
    Arguments(#[from] serde_json::Error),
    #[error("Unauthorized: no CAN_READ_INBOX_OF permission for {0}")]
    Denied(String),
    #[error("The mailbox holds 64 MiB and is full. Restart the plane to empty it")]
    Full,
}

impl Mailbox {
    pub fn new(owner: Identity) -> Self {
        Self {
            owner,
            messages: Vec::new(),
            stored: 0,
        }
    }

    /// The answer to `tools/list`.
    pub fn tools() -> Value {
        let (text, count) = (json!({"type": "string"}), json!({"type": "integer"}));
        json!({"tools": [
            {"name": "list_permissions", "description": "Says who the session acts as.",
             "inputSchema": {"type": "object"}},
            {"name": "add_message", "description": "Stores one message.",
             "inputSchema": {"type": "object", "required": ["to", "subject", "body"],
                             "properties": {"to": text, "subject": text, "body": text}}},
            {"name": "list_messages", "description": "Lists messages, newest first.",
             "inputSchema": {"type": "object", "properties":
                {"box": text, "status": text, "to": text, "limit": count, "offset": count}}},
        ]})
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<Value, ToolError> {
        match tool {
            "list_permissions" => {
                Ok(json!({"identity": self.owner, "capabilities": [], "grantedToOthers": []}))
            }
            "add_message" => self.add(serde_json::from_value(arguments)?),
            "list_messages" => self.list(serde_json::from_value(arguments)?),
            _ => Err(ToolError::Unknown(tool.to_owned())),
        }
    }

    fn add(&mut self, draft: Draft) -> Result<Value, ToolError> {
        let size = MESSAGE_OVERHEAD + draft.to.len() + draft.subject.len() + draft.body.len();
        if self.stored + size > CAPACITY {
            return Err(ToolError::Full);
        }
        self.stored += size;
        let id = format!("MESSAGE:{}", self.messages.len() + 1);
        let sent_at = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let receipt = json!({"messageId": id, "sentAt": sent_at, "status": "sent"});
        self.messages.push(Message { id, sent_at, draft });
        Ok(receipt)
    }

    fn list(&self, query: Query) -> Result<Value, ToolError> {
        if let Some(to) = query.to.as_ref().filter(|to| !self.is_owner(to)) {
            return Err(ToolError::Denied(to.clone()));
        }
        let inbox = query.folder == Some(Folder::Inbox);
        let received = |to: &str| to == EVERYONE || self.is_owner(to);
        let rows: Vec<Value> = (self.messages.iter().rev())
            // Nothing here marks a message as read.
            .filter(|_| query.status != Some(Status::Read))
            .filter(|message| !inbox || received(&message.draft.to))
            .skip(query.offset.unwrap_or(0))
            .take(query.limit.unwrap_or(DEFAULT_LIMIT))
            .map(|Message { id, sent_at, draft }| {
                json!({"messageId": id, "from": self.owner, "to": draft.to,
                       "subject": draft.subject, "sentAt": sent_at})
            })
            .collect();
        Ok(json!({"messages": rows}))
    }

    fn is_owner(&self, name: &str) -> bool {
        Identity::normalise(name).as_ref() == Some(&self.owner)
    }
}
