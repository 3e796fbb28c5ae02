//! `cargo xtask bench`: runs sections of `bench/`, which print Markdown.
//!
//! Invariant: each binary has a feature of its own name, so a section builds only its own peers.

use xshell::{Result, Shell, cmd};

pub const SECTIONS: &[&str] = &[
    "rate", "dev", "parts", "memory", "scale", "jobs", "bugs", "proof", "network", "client",
    "server", "binaries", "checkers", "commands",
];

/// Runs the `chosen` sections, or all of them if none is chosen.
pub fn run(shell: &Shell, chosen: &[&str]) -> Result<()> {
    for section in if chosen.is_empty() { SECTIONS } else { chosen } {
        let (profile, binaries) = match *section {
            "dev" => ("unoptimised", vec!["rate", "parts"]),
            // These two peers define the same symbols, so they cannot share a binary.
            "proof" => ("release", vec!["proof-loom", "proof-traceforge"]),
            _ => ("release", vec![*section]),
        };
        for binary in binaries {
            cmd!(
                shell,
                "cargo run -q -p bench --profile {profile} --features {binary} --bin {binary}"
            )
            .run()?;
        }
    }
    Ok(())
}
