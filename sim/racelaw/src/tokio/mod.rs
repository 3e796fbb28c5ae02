//! tokio under the simulator: `use racelaw::tokio;` in place of the crate.
//!
//! [`sync`], [`task`], [`time`], [`spawn`], [`select!`] and [`task_local!`] are simulated, and
//! outside a simulation run on the real runtime. All else is tokio's own.

mod executor;
mod select;
pub mod sync;
pub mod task;
pub mod time;

pub use ::tokio::*;
pub use executor::block_on;
pub(crate) use executor::in_real_runtime;
pub use task::spawn;

#[doc(inline)]
pub use crate::{__select as select, __task_local as task_local};

#[doc(hidden)]
pub mod __macros {
    pub use ::tokio::select;

    pub use super::select::first_branch;
}
