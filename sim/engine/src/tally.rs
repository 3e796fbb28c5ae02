//! What bodies report about themselves, gathered over all schedules.

use std::collections::BTreeMap;

/// The least and the most that a body counted under one label.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Count {
    /// What was counted.
    pub label: String,
    /// The lowest figure given in any schedule.
    pub least: u64,
    /// The highest figure given in any schedule.
    pub most: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Tallies {
    situations: BTreeMap<String, bool>,
    counts: BTreeMap<String, (u64, u64)>,
}

impl Tallies {
    pub fn situation(&mut self, label: &str, happened: bool) {
        match self.situations.get_mut(label) {
            Some(ever) => *ever |= happened,
            None => drop(self.situations.insert(label.to_owned(), happened)),
        }
    }

    pub fn count(&mut self, label: &str, figure: u64) {
        match self.counts.get_mut(label) {
            Some((least, most)) => (*least, *most) = (figure.min(*least), figure.max(*most)),
            None => drop(self.counts.insert(label.to_owned(), (figure, figure))),
        }
    }

    pub fn absorb(&mut self, other: Self) {
        for (label, happened) in other.situations {
            self.situation(&label, happened);
        }
        for (label, (least, most)) in other.counts {
            self.count(&label, least);
            self.count(&label, most);
        }
    }

    /// The declared situations that no schedule reached.
    pub fn never_happened(&self) -> impl Iterator<Item = &str> {
        self.situations
            .iter()
            .filter(|(_, ever)| !**ever)
            .map(|(label, _)| label.as_str())
    }

    pub fn counts(&self) -> Vec<Count> {
        let count = |(label, &(least, most)): (&String, _)| Count {
            label: label.clone(),
            least,
            most,
        };
        self.counts.iter().map(count).collect()
    }
}
