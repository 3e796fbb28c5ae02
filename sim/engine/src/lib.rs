//! The engine behind racelaw: tasks, schedulers, virtual
//! time, proofs, shrinking and explanations. Depend on `racelaw`, not on this.
//!
//! [`Explorer`] runs a body. The primitives that the body uses are built from [`ops`].

mod check;

mod explain;
mod explorer;
mod failure;
mod inputs;
mod op;
pub mod ops;
mod outcome;
mod proof;
mod rng;
mod run;
mod schedulers;
mod search;
mod shrink;
mod stop;
mod tally;
mod token;
mod world;

pub use explorer::{Explorer, Strategy};
pub use failure::{Failure, FailureKind, Mark, Step, Topic};
pub use outcome::{Divergence, Orders, Outcome, Place, Replay, Verdict};
pub use tally::Count;
pub use token::{Token, TokenError};
