//! The laws of the plane client.
//!
//! Counts are exact and include the boot: **i** opens begun, **p** proofs sent, **d** DELETEs sent,
//! **s** sends of callers' tools and **c** committed copies. S1 is the first session, and so on.

mod adapters;
mod bounds;
mod calls;
mod closing;
mod conformance;
mod dropping;
mod endpoint;
mod http;
mod launch;
mod panics;
mod proof;
mod recovery;
mod rig;
mod secrecy;
mod unscripted;

racelaw::main!(P1..=P34, G1..=G12);
