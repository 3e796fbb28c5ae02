//! Mutants: small wrong edits to a workspace, built in a scratch copy of it.
//!
//! [`read_mutants`] reads the files, a [`Plan`] fits each mutant to the source
//! and decides how it is built, and a [`Scratch`] builds it. Nothing here
//! writes outside the target folder, and nothing here knows how laws are run.

mod addition;
mod cargo;
mod catalog;
mod codebase;
mod error;
mod fit;
mod format;
mod fragment;
mod manifest;
mod mirror;
mod patch;
mod pattern;
mod plan;
mod precedence;
mod render;
mod scratch;
mod shared_build;
mod splices;
mod switching;
mod workspace;

pub use cargo::Cargo;
pub use catalog::read_mutants;
pub use error::{Error, FormatError, Misfit};
pub use format::Mutant;
pub use mirror::source_digest;
pub use plan::{Placement, Plan};
pub use scratch::{Build, Scratch};
pub use workspace::Workspace;
