//! The manual's suites, as one. See build.rs.

include!(concat!(env!("OUT_DIR"), "/laws.rs"));

racelaw::main!();
