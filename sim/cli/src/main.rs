//! `cargo racelaw`: runs a workspace's laws, replays their failures and writes their reports.
//!
//! Invariant: the exit status is 0 only when the gate passes, 1 when it fails, and
//! 2 when there is no verdict to give.

mod args;
mod commands;
mod console;
mod error;
mod filter;
mod mutants;
mod report;
mod runner;
mod suites;

use std::process::ExitCode;

use crate::args::Command;
use crate::console::Console;

fn main() -> ExitCode {
    let console = Console::new();
    let passed = args::parse().and_then(|(name, command)| match command {
        Command::Run(args) => commands::run(&name, &args, &console),
        Command::Replay(args) => commands::replay(&name, &args, &console),
        Command::Mutants(args) => commands::mutants(&name, &args, &console),
        Command::List(args) => commands::list(&args, &console),
        Command::Report(args) => commands::report(&args, &console),
        Command::Merge(args) => commands::merge(&args, &console),
        Command::Init(args) => commands::init(&name, &args, &console),
        Command::Completions { shell } => {
            console.say(&args::completions(shell));
            Ok(true)
        }
    });
    match passed {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            console.error(&error);
            ExitCode::from(2)
        }
    }
}
