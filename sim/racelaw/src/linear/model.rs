//! The sequential specification that concurrent calls are held to.

use std::fmt::Debug;
use std::hash::Hash;

/// The state of a system that serves one call at a time.
///
/// Two states that are equal must answer every call alike.
pub trait Model: Clone + Eq + Hash {
    /// What a caller can ask.
    type Call: Clone + Eq + Hash + Debug;
    /// What it is told.
    type Reply: Clone + PartialEq + Debug;

    /// Makes one atomic step of `call`.
    fn apply(&mut self, call: &Self::Call) -> Effect<Self>;
}

/// What a model does with a call.
pub enum Effect<M: Model> {
    /// The call is done.
    Reply(M::Reply),
    /// The call has taken effect in part. The rest is this call, at a later moment
    /// before it returns, and other calls may see the state in between.
    Then(M::Call),
    /// The call cannot go on in this state, as a `pop` cannot on an empty blocking queue.
    Wait,
}
