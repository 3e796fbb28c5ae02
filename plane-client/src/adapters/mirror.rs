//! The mailbox mirror: a page of another agent's inbox.
//!
//! Invariant: it says `denied` only when the plane denied this very subject, and `granted` only
//! when the plane answered with rows.

use serde::Serialize;
use serde_json::{Value, json};

use super::{Adapters, Capability, DEFAULT_LIMIT};
use crate::{Error, Identity, Refusal};

const LARGEST_PAGE: usize = 200;

/// The size of a page: 1 to 200, and 50 by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Limit(usize);

impl Limit {
    /// `None` unless `rows` is from 1 to 200.
    pub fn new(rows: usize) -> Option<Self> {
        (1..=LARGEST_PAGE).contains(&rows).then_some(Self(rows))
    }
}

impl Default for Limit {
    fn default() -> Self {
        Self(DEFAULT_LIMIT)
    }
}

/// A page of an inbox. It has no rows unless admission is granted.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mirror {
    /// Whether the read worked.
    pub capability: Capability,
    /// Whether the viewer may read this inbox.
    pub admission: Admission,
    /// The plane's rows.
    pub rows: Vec<Value>,
    /// Where the rows are in the inbox.
    pub page: Page,
}

/// What the plane said about one viewer reading one inbox.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Admission {
    /// The answer.
    pub state: AdmissionState,
    /// Who the adapters are bound to.
    pub viewer: Identity,
    /// Whose inbox it is, if that normalises.
    pub subject: Option<Identity>,
}

/// Whether an inbox may be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum AdmissionState {
    /// The read succeeded.
    Granted,
    /// The plane said no.
    Denied,
    /// Nobody knows.
    Unavailable,
}

/// A page's place in an inbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    /// The rows asked for.
    pub limit: Limit,
    /// The rows skipped.
    pub offset: usize,
    /// The rows given.
    pub count: usize,
    /// Whether more follow.
    pub has_more: bool,
}

impl Adapters {
    /// Reads a page of the inbox of `subject`.
    pub async fn mirror(&self, subject: &str, limit: Limit, offset: usize) -> Mirror {
        let subject = Identity::normalise(subject);
        let read = match &subject {
            Some(subject) => self.inbox(subject, limit.0 + 1, offset).await,
            None => Err(Refusal::IdentityInvalid.into()),
        };
        let state = match (&read, &subject) {
            (Ok(_), _) => AdmissionState::Granted,
            (Err(error), Some(subject)) if denies(error, subject) => AdmissionState::Denied,
            (Err(_), _) => AdmissionState::Unavailable,
        };
        let capability = self.capability(read.as_ref().err());
        let mut rows = read.unwrap_or_default();
        let has_more = rows.len() > limit.0;
        rows.truncate(limit.0);
        Mirror {
            capability,
            admission: Admission {
                state,
                viewer: self.viewer.clone(),
                subject,
            },
            page: Page {
                limit,
                offset,
                count: rows.len(),
                has_more,
            },
            rows,
        }
    }

    async fn inbox(&self, to: &Identity, limit: usize, offset: usize) -> Result<Vec<Value>, Error> {
        let arguments =
            json!({"box": "inbox", "status": "all", "to": to, "limit": limit, "offset": offset});
        self.messages(arguments).await
    }
}

fn denies(error: &Error, subject: &Identity) -> bool {
    let Refusal::ToolError(text) = &error.refusal else {
        return false;
    };
    let denial = format!("no CAN_READ_INBOX_OF permission for {subject}");
    let mut mentions = text.match_indices(&denial);
    mentions.any(|(start, _)| ends_a_name(&text[start + denial.len()..]))
}

/// Whether a name is complete when `rest` follows it. One stop may close the sentence.
fn ends_a_name(rest: &str) -> bool {
    let rest = rest.strip_prefix('.').unwrap_or(rest);
    !rest.starts_with(Identity::may_hold)
}
