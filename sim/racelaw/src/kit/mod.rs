//! What a law is written with: gates, counters, expectations and skips.

mod counter;
mod expect;
mod gate;
pub(crate) mod observe;
mod rendezvous;
pub(crate) mod skip;
mod tally;

pub use counter::Counter;
pub use expect::mismatch;
pub use gate::Gate;
pub use rendezvous::Rendezvous;
pub use skip::{require_program, skip};
