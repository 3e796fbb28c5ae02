//! The lifecycle of sessions: a state machine behind one lock, and the callers who drive it.
//!
//! There is no background task. Each open, proof and DELETE is a [`step::Step`], a future that
//! the [`State`] owns. Any caller who waits for it borrows it, polls it with the lock released, and
//! gives it back before yielding. So a caller who is dropped, or is never polled again, strands
//! nobody.

mod audience;
mod call;
mod epoch;
mod session;
mod state;
mod step;
mod visit;

pub(crate) use call::Call;
pub(crate) use state::State;
pub(crate) use step::Dialer;
pub(crate) use visit::Visit;
