//! The steps that primitives are built from.
//!
//! Outside a simulation each function here does nothing, and says so with `None`
//! or `false`, so that its caller can do what std does.
//!
//! A primitive keeps proofs sound by two rules. Whatever a step reads or changes
//! belongs to that step's object, under an [`OpKind`] whose access covers it. And a
//! task that waited for something names the step that brought it, through
//! [`resume`] or [`follow`].

mod atomics;
mod body;
mod cells;

mod locks;

mod stepping;
mod tasks;
mod time;
mod waiting;
mod wakers;

pub use atomics::*;
pub use body::*;
pub use cells::*;
pub use locks::*;

pub use tasks::*;
pub use time::*;
pub use waiting::*;
pub use wakers::*;

pub use crate::op::{OpKind, Site, TaskId};
pub use crate::run::refuse_stray;
pub use crate::world::{Identity, Noun};
