//! The submission adapter.
//!
//! A client sends a finished candidate, and gets a reward once its episode is
//! safely on disk. A session is scored at most once, and a client that lost the
//! reply can ask again. Nothing here knows of HTTP.
//!
//! ```
//! use episode_kernel::{Json, Package};
//! use episode_ors::{Adapter, Call, Key, Offer, Settings, submission};
//! use racelaw_seams::Real;
//!
//! let output = tempfile::tempdir()?;
//! let package = Package::open("../../fixtures/retry/package".as_ref())?;
//! let offer = Offer::of(&package, Some("test"))?;
//! let adapter = Adapter::<Real, Real>::admit(offer, Settings::new(output.path()), Real)?;
//!
//! let session = adapter.open(adapter.briefs()[0].task_id())?;
//! let call = Call::new(submission(Json::Null, None), Key::Given("first".into()));
//! let reply = adapter.submit(&session, call.clone())?;
//! assert_eq!(reply["reward"], Json::Float(0.0));
//! assert_eq!(adapter.submit(&session, call)?, reply);
//! adapter.close(&session)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod adapter;
mod brief;
mod job;
mod pending;
mod refusal;
mod session;
mod settings;
mod store;
mod submission;
mod table;
mod tool;
mod transport;

pub use adapter::{Adapter, Seams, Turn};
pub use brief::Brief;
pub use job::Job;
pub use pending::{Outcome, Pending};
pub use refusal::{Code, Reason, Refusal};
pub use session::{Handle, Key, random_token};
pub use settings::{DEFAULT_IDLE_TIMEOUT, Offer, Settings};
pub use submission::{Call, SUBMISSION_VERSION, submission};
pub use tool::{TOOL_NAME, tool};
pub use transport::{Direct, Surface, Transport, TransportError};
