//! The `episode` binary, run as a user runs it.

mod commands;
mod inputs;
mod served;
mod serving;
mod shell;
