//! The secret that guards the host's own listener. It is never the plane's bearer.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use racelaw_seams::Entropy;
use subtle::ConstantTimeEq;

use super::LaunchError;

const BYTES: usize = 32;

/// 32 bytes in canonical unpadded base64url. `Debug` hides them.
#[derive(Clone)]
pub struct ProcessBearer(String);

impl ProcessBearer {
    /// Checks `supplied`, or generates a bearer if it is empty.
    pub fn new<E: Entropy>(supplied: &str) -> Result<Self, LaunchError> {
        if supplied.is_empty() {
            let mut bytes = [0; BYTES];
            E::fill(&mut bytes);
            return Ok(Self(URL_SAFE_NO_PAD.encode(bytes)));
        }
        match URL_SAFE_NO_PAD.decode(supplied) {
            Ok(bytes) if bytes.len() == BYTES => Ok(Self(supplied.to_owned())),
            _ => Err(LaunchError::BearerInvalid),
        }
    }

    /// The token.
    pub fn expose(&self) -> &str {
        &self.0
    }

    pub(super) fn matches(&self, token: &str) -> bool {
        self.0.as_bytes().ct_eq(token.as_bytes()).into()
    }
}

impl fmt::Debug for ProcessBearer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ProcessBearer([redacted])")
    }
}

#[cfg(test)]
mod tests {
    use racelaw_seams::Real;

    use super::*;

    #[test]
    fn a_generated_bearer_is_fresh_and_would_be_accepted() {
        let [one, other] = ["", ""].map(|none| ProcessBearer::new::<Real>(none).unwrap());
        assert!(!one.matches(other.expose()));
        let again = ProcessBearer::new::<Real>(one.expose()).unwrap();
        assert!(one.matches(again.expose()));
        assert!(!format!("{one:?}").contains(one.expose()));
    }

    #[test]
    fn only_the_canonical_spelling_of_32_bytes_is_accepted() {
        let zeros = "A".repeat(42);
        assert!(ProcessBearer::new::<Real>(&format!("{zeros}A")).is_ok());
        for end in ["", "B", "A=", "AA", "+", "A\n"] {
            let refused = ProcessBearer::new::<Real>(&format!("{zeros}{end}"));
            assert_eq!(refused.unwrap_err().code(), "launch-bearer-invalid");
        }
    }
}
