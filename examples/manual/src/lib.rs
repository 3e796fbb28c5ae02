//! The manual's examples, as doctests. See build.rs.

include!(concat!(env!("OUT_DIR"), "/doctests.rs"));
