//! The laws of the submission adapter and its server.
//!
//! A simulated part calls the adapter directly, and a `once` part reaches it
//! over a loopback socket. The mutants are in `laws/mutants/server/`.

mod catalog;
mod crashes;
mod episodes;
mod fixtures;
mod linear;
mod races;
mod repeats;
mod rig;
mod startup;
mod structure;
mod submissions;
mod unscripted;
mod web;

racelaw::main!(O1..=O30, D1..=D6, L2);
