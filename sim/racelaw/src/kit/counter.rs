//! A count of entries into some work.

use std::sync::Arc;

use racelaw_seams::Locks;

use super::tally::Tally;
use crate::Sim;

/// Counts entries into some work, because right replies can hide work done twice.
///
/// ```
/// racelaw::check(|| {
///     let commits = <racelaw::Counter>::new("commit");
///     commits.enter();
///     commits.expect_entries(1);
/// });
/// ```
pub struct Counter<R: Locks = Sim>(Arc<Tally<R>>);

impl<R: Locks> Counter<R> {
    /// A counter at zero. Traces and reports call it `name`.
    #[track_caller]
    pub fn new(name: &'static str) -> Self {
        Self(Arc::new(Tally::new(name)))
    }

    /// Counts an entry, and returns its number.
    #[track_caller]
    pub fn enter(&self) -> usize {
        let mut state = self.0.lock();
        let (name, entry) = (self.0.name, self.0.enter(&mut state));
        crate::note(|| format!("enters \"{name}\" (entry {entry})"));
        entry
    }

    /// The entries so far.
    #[track_caller]
    pub fn entries(&self) -> usize {
        self.0.entries()
    }

    /// Fails unless there have been exactly `n` entries.
    #[track_caller]
    pub fn expect_entries(&self, n: usize) {
        self.0.expect_entries(n);
    }
}

impl<R: Locks> Clone for Counter<R> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
