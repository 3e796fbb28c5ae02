//! Running the binary in a scratch folder.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

/// A scratch folder that holds a copy of a package as `package`.
pub struct Shell(TempDir);

impl Shell {
    pub fn with(package: &str) -> Self {
        let shell = Self(tempfile::tempdir().unwrap());
        let copied = Command::new("cp")
            .arg("-R")
            .arg(repository(package))
            .arg(shell.path("package"))
            .status();
        assert!(copied.unwrap().success());
        shell
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn command(&self, words: &str, more: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_episode"));
        command
            .args(words.split_whitespace())
            .args(more)
            .current_dir(self.0.path());
        command
    }

    /// Both streams and the status, with the scratch folder's path left out.
    pub fn run(&self, words: &str, more: &[&str]) -> String {
        let output = self.command(words, more).output().unwrap();
        let text = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        let folder = format!("{}/", self.0.path().canonicalize().unwrap().display());
        format!(
            "{}[{}]",
            text.replace(&folder, ""),
            output.status.code().unwrap()
        )
    }
}
