//! From a raw tool result to its payload.
//!
//! Invariant: a payload is never `null`, and is never made up.

use serde_json::Value;

use crate::{Bearer, Refusal};

/// Takes the payload out of `result`: its structured content, or else its first text as JSON.
pub(crate) fn decode(mut result: Value, bearer: &Bearer) -> Result<Value, Refusal> {
    if result["isError"] == true {
        let text = first_text(&result).filter(|text| !text.is_empty());
        let text = text.unwrap_or("tool error");
        return Err(Refusal::ToolError(bearer.redact(text)));
    }
    let structured = result.get_mut("structuredContent");
    if let Some(payload) = structured.filter(|value| value.is_object() || value.is_array()) {
        return Ok(payload.take());
    }
    let parsed = first_text(&result).and_then(|text| serde_json::from_str::<Value>(text).ok());
    let payload = parsed.filter(|payload| !payload.is_null());
    payload.ok_or(Refusal::MalformedPayload)
}

fn first_text(result: &Value) -> Option<&str> {
    let content = result["content"].as_array()?;
    content.iter().find(|item| item["type"] == "text")?["text"].as_str()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn decoded(result: Value) -> Result<Value, Refusal> {
        decode(result, &Bearer::default())
    }

    #[test]
    fn only_the_first_text_item_is_tried() {
        let image = json!({"type": "image", "text": "1"});
        let text = |text| json!({"type": "text", "text": text});
        let good = json!({"content": [image, text("2"), text("3")]});
        assert_eq!(decoded(good), Ok(json!(2)));
        let bad = json!({"content": [text("{"), text("3")]});
        assert_eq!(decoded(bad), Err(Refusal::MalformedPayload));
    }

    #[test]
    fn a_tool_error_with_no_text_still_has_a_message() {
        let error = Err(Refusal::ToolError("tool error".into()));
        assert_eq!(decoded(json!({"isError": true})), error);
        let blank = json!({"isError": true, "content": [{"type": "text", "text": ""}]});
        assert_eq!(decoded(blank), error);
    }

    #[test]
    fn a_result_of_any_other_shape_is_malformed() {
        let deep = json!({"content": [{"type": "text", "text": "[".repeat(100_000)}]});
        for result in [json!(7), json!([]), json!({"structuredContent": 7}), deep] {
            assert_eq!(decoded(result), Err(Refusal::MalformedPayload));
        }
    }
}
