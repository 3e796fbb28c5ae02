//! One run as `report.json` stores it, and every rendering of it.
//!
//! Invariant: each rendering is a function of the [`Report`] alone, and whatever
//! came from a law stays text in all of them.

mod compare;
mod github;
mod html;
mod junit;
mod law;
mod markdown;
mod merge;
mod run;
mod store;
mod terminal;
mod wording;

pub use compare::compare;
pub use law::{Law, Mutant, Part};
pub use merge::{MergeError, merge};
pub use run::{Deny, Report, Seeds, Selection, Shard};
pub use store::{FORMAT, file_in, read, remove, replace_file, write};
pub use terminal::{law_line, print_attention, print_verdict, shown};
pub use wording::{amount, one_line};
