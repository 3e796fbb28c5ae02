//! The one tool: its description and its output.
//!
//! Invariant: every scored field of an output is a copy of the receipt's.

use episode_kernel::{EvaluationRun, Json};

use crate::submission::ALLOWED;
use crate::{Code, Refusal, SUBMISSION_VERSION};

/// The name of the tool that takes a submission.
pub const TOOL_NAME: &str = "submit_candidate";

const PURPOSE: &str = "Submit a finding and a patch, once, and receive the episode's reward.";

/// `{name, description, input_schema}`.
pub fn tool() -> Json {
    let nullable = |kind| Json::object([("type", Json::array([kind, "null"]))]);
    let version = Json::object([("const", Json::literal(SUBMISSION_VERSION))]);
    let properties = Json::object([
        ("submission_version", version),
        ("finding", nullable("object")),
        ("patch", nullable("string")),
    ]);
    let schema = Json::object([
        ("type", Json::literal("object")),
        ("required", Json::array(ALLOWED)),
        ("additionalProperties", false.into()),
        ("properties", properties),
    ]);
    Json::object([
        ("name", Json::literal(TOOL_NAME)),
        ("description", Json::literal(PURPOSE)),
        ("input_schema", schema),
    ])
}

pub(crate) fn require_tool(name: Json) -> Result<(), Refusal> {
    if name.as_str() == Some(TOOL_NAME) {
        return Ok(());
    }
    let refusal = Code::ToolUnknown.because(format_args!("the only tool is `{TOOL_NAME}`"));
    Err(refusal
        .with("tool", name)
        .with("tools", Json::array([TOOL_NAME])))
}

pub(crate) fn output(episode: &EvaluationRun) -> Json {
    let receipt = &episode.receipt;
    let (id, status, validity) = (receipt.episode_id(), receipt.status(), receipt.validity());
    let reward = receipt.document()["reward"].clone();
    let text = format!("{id}: status {status}, validity {validity}, reward {reward}");
    let block = Json::object([("type", Json::literal("text")), ("text", text.into())]);
    let metadata = Json::object([
        ("task_id", episode.task.id().into()),
        ("episode_id", id.into()),
        ("status", status.into()),
        ("validity", validity.into()),
        ("evidence_member", id.into()),
    ]);
    Json::object([
        ("blocks", Json::array([block])),
        ("reward", reward),
        ("finished", true.into()),
        ("metadata", metadata),
    ])
}
