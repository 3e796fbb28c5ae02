//! Checks on Rust source, made on its syntax tree.
//!
//! ```no_run
//! # use racelaw_source::{Source, SourceError};
//! let bank = Source::read("bank/src")?;
//! bank.calls("transfer")?.assert_only_in(["settle"]).assert_count(1);
//! bank.held_across("ledger", "notify")?.assert_none();
//! # Ok::<(), SourceError>(())
//! ```
//!
//! A query that cannot stand behind its answer returns a [`SourceError`]: it
//! names something absent, or meets a computed value or an unreadable macro.

mod aliases;
mod calls;
mod declarations;
mod error;
mod facts;
mod files;
mod findings;
mod guards;
mod literal;
mod locks;
mod macro_body;
mod names;
mod nesting;
mod outline;
mod parse;
mod scan;
mod source;
mod span;
mod test_code;

pub use error::SourceError;
pub use findings::{Finding, Findings};
pub use source::Source;

/// What the mutant splicer shares with the checks. Not a stable interface.
#[doc(hidden)]
pub mod syntax {
    pub use crate::files::{OVERLAY_VARIABLE, ROOT_VARIABLE, read_text, rust_files};
    pub use crate::macro_body::statements as macro_statements;
    pub use crate::outline::{Item, Kind};
    pub use crate::parse::{RustFile, lex};
    pub use crate::span::range_of;
    pub use crate::test_code::may_hold_tests;
}
