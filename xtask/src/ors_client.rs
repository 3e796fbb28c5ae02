//! The official Open Reward Standard client, against `episode serve`.
//!
//! Invariant: it runs after the Python peers are installed, since it is one of them.

use xshell::{Result, Shell};

pub fn interop(shell: &Shell) -> Result<()> {
    crate::peers::interop_in(shell, "cli")
}
