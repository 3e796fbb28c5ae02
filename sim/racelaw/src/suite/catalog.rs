//! The list of a suite's laws, derived from the functions themselves.
//!
//! Invariant: an id that is missing, doubled or undeclared is listed as a law with
//! a problem, so that it fails like any other.

use std::collections::{BTreeMap, BTreeSet};

use racelaw_protocol::{IdError, LawId, LawInfo};

use super::Part;

/// The most ids that one declared range may hold.
const MAX_RANGE: u32 = 100_000;

/// What `main!` knows of its suite.
pub struct Suite {
    pub package: &'static str,
    pub folder: &'static str,
    pub target: &'static str,
    pub file: &'static str,
    pub line: u32,
    /// Each declared range: its first id, and its last if that differs.
    pub declared: &'static [&'static [&'static str]],
}

/// Why the ranges given to `main!` make no sense.
#[derive(Debug, thiserror::Error)]
pub(super) enum RangeError {
    #[error("in racelaw::main!: {0}")]
    Id(#[from] IdError),
    #[error("in racelaw::main!: {0}..={1} must rise within one family, by at most {MAX_RANGE}")]
    Range(LawId, LawId),
}

/// The ids of the running suite's laws, in order.
pub fn law_ids() -> Vec<&'static str> {
    parts_by_id().values().map(|parts| parts[0].id).collect()
}

/// Every part, with the one that carries the statement first and then in source order.
fn parts_by_id() -> BTreeMap<LawId, Vec<&'static Part>> {
    let mut all: Vec<_> = inventory::iter::<Part>.into_iter().collect();
    all.sort_by_key(|part| (part.name.is_some(), part.file, part.line, part.function));
    let mut by_id = BTreeMap::<_, Vec<_>>::new();
    for part in all {
        let id = part
            .id
            .parse()
            .expect("#[law] accepts only well-formed ids");
        by_id.entry(id).or_default().push(part);
    }
    by_id
}

pub(super) fn find(id: &LawId, name: Option<&str>) -> Option<&'static Part> {
    let id = id.to_string();
    inventory::iter::<Part>
        .into_iter()
        .find(|part| part.id == id && part.name == name)
}

impl Suite {
    pub(super) fn laws(&self) -> Result<Vec<LawInfo>, RangeError> {
        let declared = self.declared_ids()?;
        let mut by_id = parts_by_id();
        for id in &declared {
            by_id.entry(id.clone()).or_default();
        }
        let laws = by_id.into_iter().map(|(id, parts)| {
            let undeclared = !declared.is_empty() && !declared.contains(&id);
            let first = parts.first();
            LawInfo {
                name: first.map_or("missing", |part| part.function).to_owned(),
                statement: first.map(|part| part.statement()).unwrap_or_default(),
                file: first.map_or(self.file, |part| part.file).to_owned(),
                line: first.map_or(self.line, |part| part.line),
                parts: parts.iter().map(|part| part.info()).collect(),
                problem: problem(&id, &parts, undeclared),
                id,
            }
        });
        Ok(laws.collect())
    }

    fn declared_ids(&self) -> Result<BTreeSet<LawId>, RangeError> {
        let mut ids = BTreeSet::new();
        for range in self.declared {
            let first: LawId = range[0].parse()?;
            let last: LawId = range[range.len() - 1].parse()?;
            let span = last.number.checked_sub(first.number);
            if first.family != last.family || span.is_none_or(|span| span > MAX_RANGE) {
                return Err(RangeError::Range(first, last));
            }
            let numbers = first.number..=last.number;
            ids.extend(numbers.map(|number| LawId {
                family: first.family.clone(),
                number,
            }));
        }
        Ok(ids)
    }
}

fn problem(id: &LawId, parts: &[&Part], undeclared: bool) -> Option<String> {
    let Some(first) = parts.first() else {
        return Some(format!(
            "the suite declares {id}, and has no law with that id"
        ));
    };
    if first.name.is_some() {
        return Some(format!(
            "{id} has named parts, and no function that states the law"
        ));
    }
    let mut seen = BTreeMap::new();
    for part in parts {
        if let Some(earlier) = seen.insert(part.name, part) {
            let what = part
                .name
                .map_or(id.to_string(), |name| format!("{id}'s part \"{name}\""));
            let [one, other] = [earlier, part].map(|part| format!("{}:{}", part.file, part.line));
            return Some(format!("{what} is used twice: at {one} and at {other}"));
        }
    }
    undeclared.then(|| format!("{id} is outside the ids that the suite declares in racelaw::main!"))
}
