//! The episode kernel.
//!
//! An episode is one attempt at one task: a frozen file tree goes out, a finding
//! and a patch come back, and verifiers turn them into a receipt with a reward.
//! A session is scored at most once, however many callers race, and different
//! sessions are scored in parallel.
//!
//! ```
//! use episode_kernel::{EpisodeKernel, Json, Options, Package, ResidencyKernel, RunResult, RunnerProfile};
//!
//! let package = Package::open("../../fixtures/retry/package".as_ref())?;
//! let options = Options { profile: RunnerProfile::Submission, ..Options::default() };
//! let kernel: ResidencyKernel = ResidencyKernel::new(package.catalog(), options)?;
//!
//! let session = kernel.start(&kernel.list_tasks()?[0])?;
//! let episode = kernel.finalize(&session, Some(RunResult::from_submission(Json::Null, None)))?;
//! assert_eq!(episode.receipt.reward(), Some(0.0));
//! kernel.close(&session)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Locks, entropy, the clock, the disk and processes come in through
//! `racelaw-seams`, so a law runs the code that ships.
//!
//! From the ground up, the source is `json` and `identity`; `plan`; `package`;
//! `diff` and `process`; `verifiers`; `scoring`; `lifecycle` and `bundle`; and
//! `runner`. None uses a later one.

mod answer;
pub mod bundle;
pub mod diff;
mod field;
mod glob;
pub mod identity;
pub mod json;
mod lifecycle;
pub mod pack;
pub mod package;
mod plan;
mod process;
mod refusal;
pub mod runner;
mod scoring;
pub mod text;
mod verifiers;

pub use answer::{Finding, Patch};
pub use bundle::{PublishError, Published, Publisher, Staged};
pub use glob::Glob;
pub use json::Json;
pub use lifecycle::{
    DEFAULT_SESSION_LIMIT, EpisodeKernel, FinalizeError, KERNEL_VERSION, OPERATIONS, Options,
    ResidencyKernel, SESSION_CLOSEABLE, SESSION_STATES, Session, SessionId, SessionState,
};
pub use package::{Catalog, Package, Subject, Task};
pub use plan::{AgentPolicy, RunnerProfile, State};
pub use process::confine::check_host as check_confinement;
pub use refusal::{AdmissionCode, Code, KernelCode, Refusal};
pub use scoring::{Artifacts, Ending, EvaluationRun, Platform, Receipt, RunResult, ScoringError};
pub use verifiers::{
    Case, CitationError, Evidence, Toolchain, Verifier, VerifierError, Verifiers, check_citations,
};

/// The one substrate that has episodes: a snapshot of a repository.
pub const SUBSTRATE_PROFILE: &str = "residency.repository.v1";
