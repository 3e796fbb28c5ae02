//! A client for a *plane*: an MCP server that holds a team's mailbox and history.
//!
//! [`Client`] keeps one session for a long-running host, and promises three things:
//!
//! - no call travels on a session whose identity is unproven;
//! - no call that may have run is sent again;
//! - once [`Client::close`] returns, every session it opened has been given its DELETE.
//!
//! The core is generic over the lock and timer seams and a [`Transport`]. It reads no
//! environment, spawns no task and needs no runtime. The `http` feature adds the real transport.

pub mod adapters;
mod bearer;
mod bounds;
mod client;
mod endpoint;
mod error;
#[cfg(feature = "http")]
pub mod http;
mod identity;
pub mod launch;
mod lifecycle;
mod payload;
mod transport;

pub use bearer::Bearer;
pub use bounds::Bounds;
pub use client::Client;
pub use endpoint::{Endpoint, EndpointRule};
pub use error::{Error, Refusal};
pub use identity::Identity;
pub use transport::{Arguments, Cause, Fault, Outage, Transport, Violation};

/// The seams that the client runs on.
pub trait Seams: racelaw_seams::Locks + racelaw_seams::Timers {}

impl<R: racelaw_seams::Locks + racelaw_seams::Timers> Seams for R {}
