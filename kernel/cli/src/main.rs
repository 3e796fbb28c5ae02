//! The `episode` command.
//!
//! Invariant: results go to standard output, and all else to standard error.
//! Status 2 means that the command could not do its job, and one line says why.

mod eval;
mod failure;
mod flags;
mod interrupt;
mod outcome;
mod pack;
mod progress;
mod serve;
mod terminal;
mod verify;

use std::process::ExitCode;

use clap::Parser;

/// Packs tasks, scores attempts at them, and verifies the episodes.
#[derive(Parser)]
#[command(name = "episode", version)]
enum Command {
    /// Seals a folder of source and tasks into a package.
    Pack(pack::Args),
    /// Runs a local agent command on a package's tasks, and scores it.
    Eval(eval::Args),
    /// Scores the candidates that clients submit over HTTP.
    Serve(serve::Args),
    /// Replays a stored episode and checks its receipt.
    Verify(verify::Args),
}

fn main() -> ExitCode {
    let finished = match Command::parse() {
        Command::Pack(args) => pack::run(&args),
        Command::Eval(args) => eval::run(&args),
        Command::Serve(args) => serve::run(&args),
        Command::Verify(args) => verify::run(&args),
    };
    finished.unwrap_or_else(|failure| {
        eprintln!("error: {failure}");
        failure.status()
    })
}
