//! Bodies that take an input from a `proptest` strategy.
//!
//! ```
//! use racelaw::inputs::WithInputs;
//! use racelaw::{Explorer, Verdict};
//!
//! let outcome = Explorer::new().run_with(0..100u32, |n| assert!(n < 42));
//! assert_eq!(outcome.verdict(), Verdict::Failed);
//! assert!(outcome.failure().unwrap().message().ends_with("the input is 42"));
//! ```
//!
//! Invariant: an input follows from its recipe alone, which a
//! token carries, so one token replays both the input and the schedule.

mod recipe;
mod search;

use std::fmt::Debug;
use std::sync::Arc;

pub use proptest;
use proptest::strategy::Strategy;

use crate::{Explorer, Outcome, Replay, Token};

/// A value that a body can be given once in each schedule, on any thread.
pub trait Input: Clone + Debug + Send + Sync + 'static {}

impl<T: Clone + Debug + Send + Sync + 'static> Input for T {}

/// Searches over inputs as well as schedules.
pub trait WithInputs {
    /// As [`Explorer::run`], with an input from `inputs` for each schedule.
    ///
    /// The verdict is at best sampled. A failure has the simplest input that was
    /// found to fail in the same place, and the simplest schedule for that input.
    fn run_with<S: Strategy<Value: Input>>(
        &self,
        inputs: S,
        body: impl Fn(S::Value) + Send + Sync + 'static,
    ) -> Outcome;

    /// As [`Explorer::replay`], for a token from [`run_with`](Self::run_with).
    /// It diverges if `inputs` no longer generates the token's input.
    fn replay_with<S: Strategy<Value: Input>>(
        &self,
        token: &Token,
        inputs: S,
        body: impl Fn(S::Value) + Send + Sync + 'static,
    ) -> Replay;
}

impl WithInputs for Explorer {
    #[track_caller]
    fn run_with<S: Strategy<Value: Input>>(
        &self,
        inputs: S,
        body: impl Fn(S::Value) + Send + Sync + 'static,
    ) -> Outcome {
        search::run(self, &inputs, Arc::new(body))
    }

    #[track_caller]
    fn replay_with<S: Strategy<Value: Input>>(
        &self,
        token: &Token,
        inputs: S,
        body: impl Fn(S::Value) + Send + Sync + 'static,
    ) -> Replay {
        search::replay(self, token, &inputs, Arc::new(body))
    }
}
