//! `cargo xtask test`: all set-up, linters and tests, the quickest to fail first.

use std::time::Instant;

use xshell::{Result, Shell, cmd};

type Stage = (&'static str, fn(&Shell) -> Result<()>);

const STAGES: &[Stage] = &[
    ("format", format),
    ("clippy", clippy),
    ("tests", tests),
    ("peers", crate::peers::install),
    ("interop", interop),
];

/// The benches are left out, so that their peers are checked but never built.
const TESTED: [&str; 5] = [
    "--locked",
    "--workspace",
    "--exclude",
    "bench",
    "--all-features",
];

pub fn run(shell: &Shell) -> Result<()> {
    for (name, stage) in STAGES {
        let start = Instant::now();
        stage(shell)?;
        eprintln!("== {name}: {} s", start.elapsed().as_secs());
    }
    Ok(())
}

fn format(shell: &Shell) -> Result<()> {
    cmd!(shell, "cargo fmt --all --check").run()
}

fn clippy(shell: &Shell) -> Result<()> {
    cmd!(
        shell,
        "cargo clippy --locked --workspace --all-targets --all-features -- -D warnings"
    )
    .run()
}

/// Doctests included.
fn tests(shell: &Shell) -> Result<()> {
    cmd!(shell, "cargo test {TESTED...} --no-fail-fast").run()
}

/// The plane client against the official MCP servers, and `episode serve` against the official client.
fn interop(shell: &Shell) -> Result<()> {
    cmd!(
        shell,
        "cargo test {TESTED...} --test plane --test cli -- --ignored interop"
    )
    .run()
}
