//! What a receipt says of the tools behind its tests.

use crate::field::Field;
use crate::json::Json;
use crate::refusal::Refusal;

/// The tools that tests were run with. The default is the empty toolchain.
#[derive(Clone, Debug, PartialEq)]
pub struct Toolchain {
    pub(crate) profile: Option<String>,
    pub(crate) resolved: Json,
}

impl Toolchain {
    /// Reads `{profile, resolved}`, either of which may be absent.
    pub fn from_json(document: &Json) -> Result<Self, Refusal> {
        let document = Field::root("toolchain", document);
        let resolved = document.at("resolved")?;
        let resolved = resolved.optional(|tools| tools.members().map(|_| tools.value.clone()))?;
        let profile = document.at("profile")?.optional(Field::text)?;
        Ok(Self {
            profile,
            resolved: resolved.unwrap_or_else(Json::empty_object),
        })
    }
}

impl Default for Toolchain {
    fn default() -> Self {
        Self {
            profile: None,
            resolved: Json::empty_object(),
        }
    }
}
