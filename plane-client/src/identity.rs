//! Identities.
//!
//! Invariant: an [`Identity`] is in normal form, so equal identities are equal strings.

use std::fmt;

use serde::Serialize;

const LONGEST_NAME: usize = 100;

/// Who a session acts as: `@` and a name. Case matters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Identity(String);

impl Identity {
    /// Normalises `ada`, `@ada` or `AGENT_IDENTITY:@ada`, with any space around it, to `@ada`.
    pub fn normalise(text: &str) -> Option<Self> {
        let text = text.trim();
        let text = text.strip_prefix("AGENT_IDENTITY:").unwrap_or(text);
        let name = text.strip_prefix('@').unwrap_or(text);
        let valid = name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.len() <= LONGEST_NAME
            && name.chars().all(Self::may_hold);
        valid.then(|| Self(format!("@{name}")))
    }

    /// The normal form.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether a name can hold `letter`.
    pub(crate) fn may_hold(letter: char) -> bool {
        letter.is_ascii_alphanumeric() || matches!(letter, '.' | '_' | '-')
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_name_gives_one_identity() {
        for text in ["ada", " @ada ", "AGENT_IDENTITY:@ada", "ada\r\n"] {
            assert_eq!(Identity::normalise(text).unwrap().as_str(), "@ada");
        }
        assert_ne!(Identity::normalise("Ada"), Identity::normalise("ada"));
    }

    #[test]
    fn what_is_not_a_name_gives_none() {
        for text in ["", " ", "@", "@@ada", "AGENT:*", "a b", "-a", "adá"] {
            assert_eq!(Identity::normalise(text), None, "{text:?}");
        }
        assert!(Identity::normalise(&"a".repeat(100)).is_some());
        assert_eq!(Identity::normalise(&"a".repeat(101)), None);
    }
}
