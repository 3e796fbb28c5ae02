//! `cargo xtask test`: all set-up, linters and tests, the quickest to fail first.

use std::time::Instant;

use xshell::{Result, Shell, cmd};

type Stage = (&'static str, fn(&Shell) -> Result<()>);

const STAGES: &[Stage] = &[
    ("format", format),
    ("clippy", clippy),
    ("tests", tests),
    ("MCP peers", crate::peers::install),
    ("interop", crate::peers::interop),
    ("ORS client", crate::ors_client::interop),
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

/// Doctests included. The benches are left out, so that their peers are checked but never built.
fn tests(shell: &Shell) -> Result<()> {
    cmd!(
        shell,
        "cargo test --locked --workspace --exclude bench --all-features --no-fail-fast"
    )
    .run()
}
