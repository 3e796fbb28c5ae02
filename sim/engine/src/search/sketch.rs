//! Counting distinct orders in constant memory, by keeping the smallest hashes.
//!
//! Invariant: a sketch depends on which schedules were added, not on their order
//! or on how they were shared among jobs.

use std::collections::BTreeMap;

use crate::outcome::Orders;

/// The count is exact up to this many orders, and within about 2% beyond.
const KEPT: usize = 2048;

pub(super) struct Sketch {
    /// For each hash, the first schedule that had it.
    first_seen: BTreeMap<u64, u64>,
    /// No hash above this is among the smallest.
    ceiling: u64,
}

impl Default for Sketch {
    fn default() -> Self {
        Self {
            first_seen: BTreeMap::new(),
            ceiling: u64::MAX,
        }
    }
}

impl Sketch {
    #[inline]
    pub fn add(&mut self, hash: u64, schedule: u64) {
        if hash > self.ceiling {
            return;
        }
        let first = self.first_seen.entry(hash).or_insert(schedule);
        *first = schedule.min(*first);
        if self.first_seen.len() > KEPT {
            self.ceiling = self
                .first_seen
                .pop_last()
                .map_or(self.ceiling, |(dropped, _)| dropped - 1);
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.ceiling = self.ceiling.min(other.ceiling);
        self.first_seen.retain(|&hash, _| hash <= self.ceiling);
        for (hash, schedule) in other.first_seen {
            self.add(hash, schedule);
        }
    }

    /// The kept hashes in ascending order: a fair sample of the orders seen.
    pub fn hashes(&self) -> Vec<u64> {
        self.first_seen.keys().copied().collect()
    }

    pub fn orders(&self, schedules: u64) -> Orders {
        let exact = self.ceiling == u64::MAX;
        let estimate = (KEPT as f64 * u64::MAX as f64 / self.ceiling as f64) as u64;
        Orders {
            distinct: if exact {
                self.first_seen.len() as u64
            } else {
                estimate.clamp(KEPT as u64, schedules)
            },
            exact,
            still_finding: self
                .first_seen
                .values()
                .any(|&first| first >= schedules - schedules.div_ceil(4)),
        }
    }
}
