//! What a change did to the laws.
//!
//! Invariant: anything that leaves the gate checking less than it did is a loss,
//! even where the law's own verdict hides it behind a weaker part.

use std::collections::BTreeMap;
use std::fmt;

use racelaw_protocol::{LawId, Verdict};
use serde::{Deserialize, Serialize};

use super::wording::one_line;
use super::{Law, Report};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    pub id: LawId,
    pub kind: Kind,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Added,
    Removed,
    Reworded,
    NowSkipped,
    Weakened,
    Strengthened,
    NowFails,
}

impl Kind {
    pub fn is_loss(self) -> bool {
        matches!(self, Self::Removed | Self::NowSkipped | Self::Weakened)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Reworded => "reworded",
            Self::NowSkipped => "now skipped",
            Self::Weakened => "weakened",
            Self::Strengthened => "strengthened",
            Self::NowFails => "now fails",
        })
    }
}

pub fn compare(old: &Report, new: &Report) -> Vec<Change> {
    let mut pairs = BTreeMap::<_, (Option<&Law>, Option<&Law>)>::new();
    old.laws
        .iter()
        .for_each(|law| pairs.entry(&law.id).or_default().0 = Some(law));
    new.laws
        .iter()
        .for_each(|law| pairs.entry(&law.id).or_default().1 = Some(law));
    let changes = pairs.into_iter().flat_map(|(id, pair)| {
        let found = match pair {
            (Some(old), Some(new)) => differences(old, new),
            (Some(old), None) => vec![(Kind::Removed, old.statement.clone())],
            (None, new) => new
                .iter()
                .map(|new| (Kind::Added, new.statement.clone()))
                .collect(),
        };
        found.into_iter().map(|(kind, detail)| Change {
            id: id.clone(),
            kind,
            detail: one_line(&detail),
        })
    });
    changes.collect()
}

fn differences(old: &Law, new: &Law) -> Vec<(Kind, String)> {
    let mut found = Vec::new();
    let (was, is) = (one_line(&old.statement), one_line(&new.statement));
    if was != is {
        found.push((Kind::Reworded, format!("from \"{was}\" to \"{is}\"")));
    }
    let whole = shift(old.verdict, new.verdict);
    if let Some(kind) = whole {
        let reason = new
            .reason
            .as_ref()
            .map(|reason| format!(": {reason}"))
            .unwrap_or_default();
        found.push((
            kind,
            format!("from {} to {}{reason}", old.verdict, new.verdict),
        ));
    }
    for was in old.parts.iter().filter(|_| !new.parts.is_empty()) {
        let part = format!("its part \"{}\"", was.info.label());
        let Some(is) = new.parts.iter().find(|is| is.info.name == was.info.name) else {
            found.push((Kind::Removed, part));
            continue;
        };
        let (from, to) = (was.result.verdict, is.result.verdict);
        if let Some(kind) = shift(from, to).filter(|kind| kind.is_loss() && Some(*kind) != whole) {
            found.push((kind, format!("{part}, from {from} to {to}")));
        }
        let bounds = [
            ("faults", was.info.faults, is.info.faults),
            ("stalls", was.info.stalls, is.info.stalls),
        ];
        for (bound, from, to) in bounds.into_iter().filter(|(_, from, to)| to < from) {
            found.push((
                Kind::Weakened,
                format!("{part}, from {bound} = {from} to {to}"),
            ));
        }
    }
    found
}

fn shift(old: Verdict, new: Verdict) -> Option<Kind> {
    use Verdict::{Passed, Proved, Sampled, Skipped};
    match (old, new) {
        _ if old == new || old.fails() && new.fails() => None,
        _ if new.fails() => Some(Kind::NowFails),
        (_, Skipped) => Some(Kind::NowSkipped),
        // A law that is now only `passed` has lost its simulated parts.
        (Proved, Sampled) | (Proved | Sampled, Passed) => Some(Kind::Weakened),
        _ => Some(Kind::Strengthened),
    }
}
