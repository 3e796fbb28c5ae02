//! Which mutants meet which laws.
//!
//! Invariant: a filter is an id or a family if a mutant names such a law, else
//! part of a mutant's name if one holds it, and else a filter of laws as `run` reads it.

use std::collections::BTreeSet;

use racelaw_mutants::Mutant;
use racelaw_protocol::LawId;

use crate::error::Error;
use crate::filter::{self, names_id};
use crate::suites::SuiteLaw;

pub struct Choice<'a> {
    /// Mutants chosen by name, which meet all their laws.
    by_name: Vec<bool>,
    law_filters: Vec<String>,
    everything: bool,
    /// Every chosen mutant meets every law.
    all_pairs: bool,
    mutants: &'a [Mutant],
}

/// The laws that one mutant meets.
pub struct Row {
    pub mutant: usize,
    /// Those that must kill it.
    pub required: Vec<String>,
    pub others: Vec<String>,
}

impl Row {
    pub fn laws(&self) -> impl Iterator<Item = &String> {
        self.required.iter().chain(&self.others)
    }
}

fn names_law_of(filter: &str, mutant: &Mutant) -> bool {
    mutant
        .laws
        .iter()
        .any(|law| law.parse().is_ok_and(|id: LawId| names_id(filter, &id)))
}

impl<'a> Choice<'a> {
    pub fn new(mutants: &'a [Mutant], filters: &[String], all_pairs: bool) -> Self {
        let mut by_name = vec![filters.is_empty(); mutants.len()];
        let mut law_filters = Vec::new();
        for filter in filters {
            let part = filter.trim().to_lowercase();
            let names = || mutants.iter().map(|mutant| mutant.name.to_lowercase());
            let is_whole = names().any(|name| name == part);
            let fits = |name: String| {
                if is_whole {
                    name == part
                } else {
                    !part.is_empty() && name.contains(&part)
                }
            };
            if mutants.iter().any(|mutant| names_law_of(filter, mutant)) || !names().any(fits) {
                law_filters.push(filter.clone());
            } else {
                by_name
                    .iter_mut()
                    .zip(names())
                    .for_each(|(chosen, name)| *chosen |= fits(name));
            }
        }
        Self {
            by_name,
            law_filters,
            everything: filters.is_empty(),
            all_pairs,
            mutants,
        }
    }

    fn names_a_law(&self, filter: &str) -> bool {
        self.mutants
            .iter()
            .any(|mutant| names_law_of(filter, mutant))
    }

    /// The chosen mutants, as far as that can be told with no suite built.
    pub fn mutants(&self) -> Result<Vec<usize>, Error> {
        if let Some(filter) = self
            .law_filters
            .iter()
            .find(|filter| !self.names_a_law(filter))
        {
            return Err(Error::NoMutant(filter.clone()));
        }
        let is_chosen = |&index: &usize| {
            self.by_name[index]
                || self
                    .law_filters
                    .iter()
                    .any(|filter| names_law_of(filter, &self.mutants[index]))
        };
        Ok((0..self.mutants.len()).filter(is_chosen).collect())
    }

    /// Filters that name every law that may be needed.
    pub fn suite_filters(&self) -> Vec<String> {
        if self.everything || self.all_pairs {
            return Vec::new();
        }
        let named = self
            .mutants
            .iter()
            .zip(&self.by_name)
            .filter(|(_, chosen)| **chosen);
        named
            .flat_map(|(mutant, _)| &mutant.laws)
            .chain(&self.law_filters)
            .cloned()
            .collect()
    }

    /// The rows of the matrix, and the laws that must each kill something.
    pub fn rows(&self, laws: &[SuiteLaw]) -> Result<(Vec<Row>, Vec<String>), Error> {
        let ids = |laws: &[SuiteLaw]| {
            laws.iter()
                .map(|law| law.info.id.to_string())
                .collect::<Vec<_>>()
        };
        let judged = match self.everything || !self.law_filters.is_empty() {
            true => ids(
                &filter::select(&self.law_filters, laws.to_vec()).map_err(|error| match error {
                    Error::NoMatch(filter) if !self.names_a_law(&filter) => Error::NoMutant(filter),
                    other => other,
                })?,
            ),
            false => Vec::new(),
        };
        let every = if self.all_pairs {
            ids(laws)
        } else {
            Vec::new()
        };
        let is_judged: BTreeSet<&String> = judged.iter().collect();
        let row = |(index, mutant): (usize, &Mutant)| {
            let required = mutant
                .laws
                .iter()
                .filter(|law| self.by_name[index] || is_judged.contains(law));
            let required: Vec<String> = required.cloned().collect();
            let others = every
                .iter()
                .filter(|law| !required.contains(law))
                .cloned()
                .collect();
            (!required.is_empty()).then_some(Row {
                mutant: index,
                required,
                others,
            })
        };
        Ok((
            self.mutants.iter().enumerate().filter_map(row).collect(),
            judged,
        ))
    }
}
