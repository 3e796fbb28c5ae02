//! Counting distinct orders in constant memory, by keeping the smallest hashes.
//!
//! Invariant: a sketch depends on which schedules were added, not on their order
//! or on how they were shared among jobs.

use std::collections::BTreeMap;

use crate::outcome::Orders;

/// The count is exact up to this many orders, and within about 2% beyond.
const KEPT: usize = 2048;

#[derive(Clone, Copy)]
struct Sightings {
    /// The first schedule that had this hash.
    first: u64,
    count: u64,
}

pub(super) struct Sketch {
    seen: BTreeMap<u64, Sightings>,
    /// No hash above this is among the smallest.
    ceiling: u64,
}

impl Default for Sketch {
    fn default() -> Self {
        Self {
            seen: BTreeMap::new(),
            ceiling: u64::MAX,
        }
    }
}

impl Sketch {
    #[inline]
    pub fn add(&mut self, hash: u64, first: u64) {
        self.merge(hash, Sightings { first, count: 1 });
    }

    #[inline]
    fn merge(&mut self, hash: u64, new: Sightings) {
        if hash > self.ceiling {
            return;
        }
        let seen = self
            .seen
            .entry(hash)
            .or_insert(Sightings { count: 0, ..new });
        (seen.first, seen.count) = (seen.first.min(new.first), seen.count + new.count);
        if self.seen.len() > KEPT {
            self.ceiling = self
                .seen
                .pop_last()
                .map_or(self.ceiling, |(dropped, _)| dropped - 1);
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.ceiling = self.ceiling.min(other.ceiling);
        self.seen.retain(|&hash, _| hash <= self.ceiling);
        for (hash, sightings) in other.seen {
            self.merge(hash, sightings);
        }
    }

    /// The kept hashes in ascending order: a fair sample of the orders seen.
    pub fn hashes(&self) -> Vec<u64> {
        self.seen.keys().copied().collect()
    }

    /// A number of orders that the body is all but sure to exceed. The more were seen only once,
    /// and the fewer twice, the more remain unseen (Chao, 1984). The second count is padded for chance.
    pub fn least_orders(&self) -> u64 {
        let seen = |count| {
            self.seen
                .values()
                .filter(|seen| seen.count == count)
                .count() as u64
        };
        self.seen.len() as u64 + seen(1).pow(2) / (3 * seen(2) + 16)
    }

    pub fn orders(&self, schedules: u64) -> Orders {
        let exact = self.ceiling == u64::MAX;
        let estimate = (KEPT as f64 * u64::MAX as f64 / self.ceiling as f64) as u64;
        Orders {
            distinct: if exact {
                self.seen.len() as u64
            } else {
                estimate.clamp(KEPT as u64, schedules)
            },
            exact,
            still_finding: self
                .seen
                .values()
                .any(|seen| seen.first >= schedules - schedules.div_ceil(4)),
        }
    }
}
