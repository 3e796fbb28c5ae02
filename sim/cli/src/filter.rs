//! Which laws a filter names.
//!
//! Invariant: a filter is read as an id if a law has that id, else as a family,
//! and only then as part of a name. So `K2` never brings in K21, and `K` never
//! brings in a law whose name holds a k.

use racelaw_protocol::LawId;

use crate::error::Error;
use crate::suites::SuiteLaw;

/// Whether `filter` is this id or its family, in either letter case.
pub fn names_id(filter: &str, id: &LawId) -> bool {
    let filter = filter.trim();
    filter.eq_ignore_ascii_case(&id.family) || filter.parse().is_ok_and(|named: LawId| named == *id)
}

/// The laws that any filter names, or all of them if there is none. Each filter must name one.
pub fn select(filters: &[String], laws: Vec<SuiteLaw>) -> Result<Vec<SuiteLaw>, Error> {
    let mut chosen = vec![filters.is_empty(); laws.len()];
    for filter in filters {
        let mut named: Vec<_> = laws
            .iter()
            .map(|law| names_id(filter, &law.info.id))
            .collect();
        if !named.contains(&true) {
            named = laws.iter().map(|law| names_function(filter, law)).collect();
        }
        if !named.contains(&true) {
            return Err(Error::NoMatch(filter.clone()));
        }
        chosen
            .iter_mut()
            .zip(named)
            .for_each(|(chosen, named)| *chosen |= named);
    }
    if laws.is_empty() {
        return Err(Error::NoLaws);
    }
    Ok(laws
        .into_iter()
        .zip(chosen)
        .filter_map(|(law, chosen)| chosen.then_some(law))
        .collect())
}

fn names_function(filter: &str, law: &SuiteLaw) -> bool {
    let filter = filter.trim().to_lowercase().replace([' ', '-'], "_");
    let mut functions = law
        .info
        .parts
        .iter()
        .map(|part| part.function.to_lowercase());
    !filter.is_empty() && functions.any(|function| function.contains(&filter))
}
