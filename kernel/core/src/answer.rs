//! The two halves of an answer: the finding and the patch.
//!
//! Invariant: any result at all yields a finding. What is ill-formed in it is
//! kept as it came, for the verifiers to fail.

use crate::identity::{FINDING, patch_id};
use crate::json::Json;
use crate::text::is_blank;

/// What the candidate claims, and the lines that it cites.
#[derive(Clone, Debug)]
pub struct Finding(Json);

impl Finding {
    pub(crate) fn from_result(result: Option<Json>) -> Self {
        let take = |from: &mut Option<Json>, key| match from {
            Some(Json::Object(object)) => object.remove(key),
            _ => None,
        };
        let mut finding = take(&mut { result }, "finding");
        let citations = take(&mut finding, "citations").filter(|list| list.as_array().is_some());
        Self::new(
            take(&mut finding, "summary").unwrap_or(Json::literal("")),
            citations.unwrap_or(Json::Array(Vec::new())),
        )
    }

    /// The finding that `document` is, if it is exactly one that scoring could have made.
    pub(crate) fn from_document(document: &Json) -> Option<Self> {
        let claim = document["claims"].as_array()?.first()?;
        let finding = Self::new(
            claim["statement"].clone(),
            Json::Array(claim["citations"].as_array()?.to_vec()),
        );
        (finding.0.canonical() == document.canonical()).then_some(finding)
    }

    fn new(statement: Json, citations: Json) -> Self {
        let claim = Json::object([("citations", citations), ("statement", statement)]);
        Self(FINDING.seal(Json::object([
            ("claims", Json::Array(vec![claim])),
            ("finding_version", Json::literal("residency.finding.v1")),
        ])))
    }

    fn claim(&self) -> &Json {
        &self.0["claims"]
            .as_array()
            .expect("a finding has its one claim")[0]
    }

    /// The summary as it was given, whatever its type.
    pub fn statement(&self) -> &Json {
        &self.claim()["statement"]
    }

    /// The citations as they were given, well formed or not.
    pub fn citations(&self) -> &[Json] {
        self.claim()["citations"].as_array().unwrap_or_default()
    }

    /// The finding's id.
    pub fn id(&self) -> &str {
        self.0[FINDING.key].as_str().unwrap_or_default()
    }

    /// The finding document.
    pub fn document(&self) -> &Json {
        &self.0
    }
}

/// A diff that is not blank, as it was received.
#[derive(Clone, Debug)]
pub struct Patch(String);

impl Patch {
    pub(crate) fn new(text: String) -> Option<Self> {
        (!is_blank(&text)).then_some(Self(text))
    }

    /// The patch's id.
    pub fn id(&self) -> String {
        patch_id(&self.0)
    }

    /// The diff.
    pub fn text(&self) -> &str {
        &self.0
    }
}
