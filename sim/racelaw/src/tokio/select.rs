//! `select!`: tokio's own, with the search choosing the branch that is polled first.

use std::hash::{BuildHasher, RandomState};

/// As [`tokio::select!`]. Unless it is `biased;`, each poll is a choice among its branches.
#[doc(hidden)]
#[macro_export]
macro_rules! __select {
    (biased; $($branches:tt)*) => { $crate::tokio::__macros::select!(biased; $($branches)*) };
    (else $($branch:tt)*) => { $crate::tokio::__macros::select!(else $($branch)*) };
    // This is the rule that tokio's unbiased form expands to, where it defines `BRANCHES`.
    ($($branches:tt)+) => {
        $crate::tokio::__macros::select!(
            @{ start={ $crate::tokio::__macros::first_branch(BRANCHES) }; () } $($branches)+
        )
    };
}

/// The branch at which one poll of a `select!` starts.
#[track_caller]
pub fn first_branch(branches: u32) -> u32 {
    if crate::is_simulated() {
        racelaw_engine::ops::choose(branches as usize) as u32
    } else {
        RandomState::new().hash_one(()) as u32 % branches
    }
}
