//! Linearizability: concurrent calls that some order of a sequential model explains.
//!
//! ```
//! use racelaw::linear::{Effect, History, Model};
//! use racelaw::sync::atomic::{AtomicU32, Ordering::SeqCst};
//!
//! #[derive(Clone, PartialEq, Eq, Hash)]
//! struct Tickets(u32);
//!
//! impl Model for Tickets {
//!     type Call = &'static str;
//!     type Reply = u32;
//!
//!     fn apply(&mut self, _: &Self::Call) -> Effect<Self> {
//!         self.0 += 1;
//!         Effect::Reply(self.0)
//!     }
//! }
//!
//! racelaw::check(|| {
//!     let (history, next) = (History::new(Tickets(0)), AtomicU32::new(1));
//!     racelaw::thread::scope(|scope| {
//!         for _ in 0..2 {
//!             scope.spawn(|| history.record("take", |_| next.fetch_add(1, SeqCst)));
//!         }
//!     });
//!     history.check();
//! });
//! ```

mod explain;
mod history;
mod model;
mod search;

pub use history::History;
pub use model::{Effect, Model};
