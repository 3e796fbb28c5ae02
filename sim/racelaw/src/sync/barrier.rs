//! `Barrier`.

use std::fmt;
use std::panic::Location;

use racelaw_engine::ops::{self, Identity, Noun, OpKind};

/// As [`std::sync::Barrier`].
pub struct Barrier {
    identity: Identity,
    parties: usize,
    real: std::sync::Barrier,
}

/// As [`std::sync::BarrierWaitResult`].
#[derive(Debug)]
pub struct BarrierWaitResult {
    is_leader: bool,
}

impl BarrierWaitResult {
    /// True for one task of each meeting: the last to arrive.
    pub fn is_leader(&self) -> bool {
        self.is_leader
    }
}

impl Barrier {
    /// Makes a barrier at which this many tasks meet.
    #[track_caller]
    pub const fn new(parties: usize) -> Self {
        Self::named("", parties)
    }

    /// Makes a barrier that traces call `name`.
    #[track_caller]
    pub const fn named(name: &'static str, parties: usize) -> Self {
        Self {
            identity: Identity::new(name),
            parties,
            real: std::sync::Barrier::new(parties),
        }
    }

    /// Waits until all the parties have arrived.
    #[inline]
    #[track_caller]
    pub fn wait(&self) -> BarrierWaitResult {
        let site = Location::caller();
        let last = ops::enlist(&self.identity, Noun::Barrier, self.parties, site);
        if last == Some(false) {
            ops::wait(&self.identity, Noun::Barrier, OpKind::Resume, None, site);
        }
        BarrierWaitResult {
            is_leader: last.unwrap_or_else(|| self.real.wait().is_leader()),
        }
    }
}

impl fmt::Debug for Barrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.fmt(f)
    }
}
