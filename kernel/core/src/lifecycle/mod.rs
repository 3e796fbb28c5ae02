//! The life of an episode: start, finalize, close.
//!
//! Invariant: a session is scored at most once, however many callers race, and
//! different sessions are scored in parallel. Nothing here knows how an answer
//! is produced or carried, or how a receipt is made.

mod interface;
mod residency;
mod session;
mod table;

pub use interface::{EpisodeKernel, FinalizeError, KERNEL_VERSION, OPERATIONS};
pub use residency::{DEFAULT_SESSION_LIMIT, Options, ResidencyKernel};
pub use session::{SESSION_CLOSEABLE, SESSION_STATES, Session, SessionId, SessionState};
