//! Bundles: an episode on disk, with all that replaying it takes.
//!
//! Invariant: a folder named by an episode's id is whole and checked before it
//! has that name, and is never overwritten.

mod fault;
mod layout;
mod members;
mod publish;
mod replay;
mod stored;

pub use fault::{Check, Fault};
use layout::{BUNDLE_MANIFEST, BUNDLE_VERSION};
pub use publish::{PublishError, Published, Publisher, Staged};
pub use replay::{Outcome, Replay, replay, replay_on};
