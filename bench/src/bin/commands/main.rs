//! The commands as a user waits for them: in this repository, and in a generated project.
//!
//! Invariant: edits and generated code go under `target/bench`, never in the checkout.

mod cost;
mod project;
mod repository;
mod shop;

use std::fs;
use std::path::Path;

use xshell::{Result, Shell};

fn main() -> Result<()> {
    let shell = Shell::new()?;
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent();
    shell.change_dir(root.expect("the benches are in the repository"));
    shell.create_dir("target/bench")?;
    repository::measure(&shell)?;
    project::measure(&shell)
}

/// Writes a file unless it is already so, which spares a rebuild.
fn put(shell: &Shell, file: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
    let file = shell.current_dir().join(file);
    match fs::read(&file) {
        Ok(present) if present == content.as_ref() => Ok(()),
        _ => shell.write_file(file, content),
    }
}
