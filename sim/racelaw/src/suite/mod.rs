//! The suite runner: what `#[law]` enters a function in, and what `main!` starts.
//!
//! One binary plays three roles. To `cargo test` and `cargo nextest` it is a test
//! harness. To that harness and to `cargo racelaw` it is a worker that runs one
//! part. Under a debugger it replays one schedule in place.

#![allow(missing_docs, reason = "these items are public only for the macros")]

mod catalog;
mod harness;
mod part;
mod simulated;
pub(crate) mod unsimulated;
pub(crate) mod worker;

use std::env;
use std::process::ExitCode;

pub use catalog::{Suite, law_ids};
pub use part::{Body, Conclusion, NoBody, Part, PeerBodies, Settings};
use racelaw_protocol::wire;
pub use simulated::one_schedule;

/// Makes this test target a suite. It goes in the target's root file, and the
/// target needs `harness = false`.
///
/// Ranges of ids, as in `racelaw::main!(B1..=B9, C1)`, declare the suite's laws: a
/// declared id with no law then fails, and so does a law that is not declared.
#[macro_export]
macro_rules! main {
    ($($first:ident $(..= $last:ident)?),* $(,)?) => {
        #[doc(hidden)]
        pub(crate) mod the_root_of_a_suite_must_call_racelaw_main {}

        // Only the standard harness compiles this, and it would otherwise pass with no law run.
        #[test]
        fn this_suite_runs_its_own_laws() {
            ::core::panic!("no law has run: set `harness = false` for this [[test]] in Cargo.toml");
        }

        fn main() -> ::std::process::ExitCode {
            $crate::__suite::main(&$crate::__suite::Suite {
                package: ::core::env!("CARGO_PKG_NAME"),
                folder: ::core::env!("CARGO_MANIFEST_DIR"),
                target: ::core::env!("CARGO_CRATE_NAME"),
                file: ::core::file!(),
                line: ::core::line!(),
                declared: &[$(&[::core::stringify!($first) $(, ::core::stringify!($last))?]),*],
            })
        }
    };
}

/// Runs the suite in the role that its arguments ask for.
pub fn main(suite: &Suite) -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let arguments: Vec<_> = arguments
        .iter()
        .map(|word| word.to_str().unwrap_or(""))
        .collect();
    match arguments[..] {
        [wire::WORKER_FLAG, version] => worker::serve(suite, version),
        [wire::DEBUG_FLAG, id, token] => worker::debug(suite, id, token, None),
        [wire::DEBUG_FLAG, id, token, step] => worker::debug(suite, id, token, Some(step)),
        _ => harness::run(suite),
    }
}
