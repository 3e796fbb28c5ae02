//! The id of a law, such as `K21`.
//!
//! Invariant: an id has one spelling, and ids sort by family and then by number.

use std::fmt;
use std::str::FromStr;

use nanoserde::{DeBin, SerBin};

/// A family of capital letters, and a number.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerBin, DeBin)]
pub struct LawId {
    /// The letters.
    pub family: String,
    /// The number within the family.
    pub number: u32,
}

/// The text is not an id.
#[derive(Debug, thiserror::Error)]
#[error("`{}` is not a law id, which is letters and then a number, such as K21", .0.escape_debug())]
pub struct IdError(String);

impl FromStr for LawId {
    type Err = IdError;

    /// Reads an id in either letter case.
    fn from_str(text: &str) -> Result<Self, IdError> {
        let digits = text.trim_start_matches(|c: char| c.is_ascii_alphabetic());
        let family = text[..text.len() - digits.len()].to_ascii_uppercase();
        match digits.parse::<u32>() {
            Ok(number) if !family.is_empty() && number.to_string() == digits => {
                Ok(Self { family, number })
            }
            _ => Err(IdError(text.to_owned())),
        }
    }
}

impl fmt::Display for LawId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}{}", self.family, self.number))
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for LawId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for LawId {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_sort_by_number_and_not_by_spelling() {
        let mut ids = ["K10", "k2", "G1"].map(|id| id.parse::<LawId>().unwrap());
        ids.sort();
        assert_eq!(ids.map(|id| id.to_string()), ["G1", "K2", "K10"]);
    }

    #[test]
    fn only_letters_and_then_a_plain_number_make_an_id() {
        for text in [
            "",
            "K",
            "21",
            "K021",
            "K+1",
            "K2a",
            "K-2",
            "É1",
            "K99999999999",
        ] {
            assert!(text.parse::<LawId>().is_err(), "{text}");
        }
    }
}
