//! The chores of this repository, run as `cargo xtask CHORE`.
//!
//! Invariant: every chore runs from the repository's root, and stops at the first command that fails.

mod bench;
mod peers;
mod test;

use std::{env, process::ExitCode};

use xshell::Shell;

fn main() -> ExitCode {
    let words: Vec<String> = env::args().skip(1).collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let done = match words.as_slice() {
        ["test"] => at_root().and_then(|shell| test::run(&shell)),
        ["bench", sections @ ..] if sections.iter().all(|name| bench::SECTIONS.contains(name)) => {
            at_root().and_then(|shell| bench::run(&shell, sections))
        }
        ["help" | "--help" | "-h"] => {
            println!("{}", usage());
            Ok(())
        }
        _ => {
            eprintln!("error: `{}` is not a chore\n\n{}", words.join(" "), usage());
            return ExitCode::from(2);
        }
    };
    match done {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn usage() -> String {
    format!(
        "cargo xtask test                set up, lint and test everything\n\
         cargo xtask bench [SECTION]...  measure every section, or some of: {}",
        bench::SECTIONS.join(", ")
    )
}

fn at_root() -> xshell::Result<Shell> {
    let shell = Shell::new()?;
    shell.change_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    Ok(shell)
}
