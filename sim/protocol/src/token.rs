//! The token of a law's failure: which part failed, and in which schedule.
//!
//! Invariant: it is one shell-safe word. For the part that carries the statement
//! it is the engine's token as it stands, and otherwise `PART:TOKEN`.

use std::fmt;

use crate::{Failure, LawId, LawInfo, Mode, PartInfo};

/// Stands for the schedule of a failure that has none, and means "run the part again".
const RERUN: &str = "rerun";

/// A part of a law, and one of its schedules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LawToken {
    /// The part's name, if it has one.
    pub part: Option<String>,
    /// The engine's token, or `rerun`.
    pub schedule: String,
}

/// A token names a part that its law does not have.
#[derive(Debug, thiserror::Error)]
#[error("the token names a part `{}`, which {id} does not have", .part.escape_debug())]
pub struct UnknownPart {
    id: LawId,
    part: String,
}

impl LawToken {
    /// Splits a word. Only the engine can tell whether the schedule is well formed.
    pub fn split(word: &str) -> Self {
        let (part, schedule) = match word.trim().split_once(':') {
            Some((part, schedule)) => (Some(part.to_owned()), schedule),
            None => (None, word.trim()),
        };
        let schedule = schedule.to_owned();
        Self { part, schedule }
    }

    /// The token that replays `failure` of `part`.
    pub fn of(part: &PartInfo, failure: &Failure) -> Self {
        Self {
            part: part.name.clone(),
            schedule: failure.schedule.as_deref().unwrap_or(RERUN).to_owned(),
        }
    }

    /// The token that runs the part which carries the statement again.
    pub fn rerun() -> Self {
        Self::split(RERUN)
    }

    /// Whether it names no schedule, and only asks for its part to be run again.
    pub fn is_rerun(&self) -> bool {
        self.schedule == RERUN
    }

    /// How a worker follows this token.
    pub fn mode(&self, break_at: Option<u32>) -> Mode {
        match self.is_rerun() {
            true => Mode::Search {
                regressions: Vec::new(),
            },
            false => Mode::Replay {
                schedule: self.schedule.clone(),
                break_at,
            },
        }
    }

    /// The part of `law` that this token names.
    pub fn part_of<'a>(&self, law: &'a LawInfo) -> Result<&'a PartInfo, UnknownPart> {
        let found = law.parts.iter().find(|part| part.name == self.part);
        found.ok_or_else(|| UnknownPart {
            id: law.id.clone(),
            part: self.part.clone().unwrap_or_default(),
        })
    }
}

impl fmt::Display for LawToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(part) = &self.part {
            write!(f, "{part}:")?;
        }
        f.write_str(&self.schedule)
    }
}
