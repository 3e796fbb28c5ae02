//! The plane's bearer token.
//!
//! Invariant: the token leaves this module only through [`Bearer::expose`].

use std::fmt;

use crate::Refusal;

/// A token of visible ASCII, or none. `Debug` hides it.
#[derive(Clone, Default)]
pub struct Bearer(String);

impl Bearer {
    /// Checks a token. An empty one means that no `Authorization` header is sent.
    pub fn new(token: &str) -> Result<Self, Refusal> {
        if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Refusal::BearerInvalid);
        }
        Ok(Self(token.to_owned()))
    }

    /// The token, for a transport to put in its requests.
    pub fn expose(&self) -> Option<&str> {
        Some(self.0.as_str()).filter(|token| !token.is_empty())
    }

    /// Makes text that came from the plane safe to show.
    pub(crate) fn redact(&self, text: &str) -> String {
        match self.expose() {
            Some(token) => text.replace(token, "[redacted]"),
            None => text.to_owned(),
        }
    }
}

impl fmt::Debug for Bearer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Bearer([redacted])")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_that_cannot_go_in_a_header_is_refused() {
        for token in ["a b", "secret\n", "secret\r\nX-Admin: 1", "sécret", "\0"] {
            assert_eq!(Bearer::new(token).unwrap_err(), Refusal::BearerInvalid);
        }
    }

    #[test]
    fn an_empty_token_is_no_token_and_redacts_nothing() {
        let bearer = Bearer::new("").unwrap();
        assert_eq!(bearer.expose(), None);
        assert_eq!(bearer.redact("text"), "text");
    }
}
