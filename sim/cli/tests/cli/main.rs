//! The command as a user meets it, on the suites under `tests/workspace`.

mod backends;
mod cargo_test;
mod first_steps;
mod fixture;
mod leftovers;
mod lost_laws;
mod mutants;
mod page;
mod regressions;
mod replay;
mod reports;
mod run;
mod shards;
mod wrong_calls;
