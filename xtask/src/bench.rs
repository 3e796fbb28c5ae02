//! `cargo xtask bench`: runs sections of `bench/`, which print Markdown.
//!
//! Invariant: a section is a binary and a feature of the same name, so it builds only its own peers.

use xshell::{Result, Shell, cmd};

pub const SECTIONS: &[&str] = &[];

/// Runs the `chosen` sections, or all of them if none is chosen.
pub fn run(shell: &Shell, chosen: &[&str]) -> Result<()> {
    for section in if chosen.is_empty() { SECTIONS } else { chosen } {
        cmd!(
            shell,
            "cargo run --quiet --release --package bench --features {section} --bin {section}"
        )
        .run()?;
    }
    Ok(())
}
