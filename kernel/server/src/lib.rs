//! The submission server: two HTTP dialects over one adapter.
//!
//! `/ors/v1` and the Open Reward Standard share a port, and each only encodes
//! what [`episode_ors::Adapter`] decides. Scoring has threads of its own, and
//! goes on when its client hangs up.

mod address;
mod admission;
mod connection;
mod dialect;
mod envelope;
mod events;
mod limits;
mod reply;
mod server;
mod shared;
mod standard;
mod v1;
mod watch;

pub use address::{Address, DEFAULT_HOST, DEFAULT_PORT};
pub use dialect::PREFIX;
pub use limits::Limits;
pub use server::{Running, Server};
pub use standard::ENVIRONMENT;
