//! The peers on the official Python and TypeScript SDKs, which the interop tests run against.
//!
//! Invariant: everything is installed under `target/peers`, at the versions that `fixtures/peers`
//! pins.

use xshell::{Result, Shell, cmd};

const PYTHON_SOURCE: &str = "fixtures/peers/python";
const PYTHON: &str = "target/peers/python";
const TYPESCRIPT_SOURCE: &str = "fixtures/peers/typescript";
const TYPESCRIPT: &str = "target/peers/typescript";

/// Installs, lints and type-checks them.
pub fn install(shell: &Shell) -> Result<()> {
    python(shell)?;
    typescript(shell)
}

fn python(shell: &Shell) -> Result<()> {
    if !shell.path_exists(format!("{PYTHON}/bin/pip")) {
        cmd!(shell, "python3 -m venv {PYTHON}").run()?;
    }
    let bin = shell.current_dir().join(PYTHON).join("bin");
    cmd!(
        shell,
        "{bin}/pip install --quiet -r {PYTHON_SOURCE}/requirements.txt"
    )
    .run()?;
    cmd!(
        shell,
        "{bin}/ruff format --no-cache --check {PYTHON_SOURCE}"
    )
    .run()?;
    cmd!(shell, "{bin}/ruff check --no-cache {PYTHON_SOURCE}").run()?;
    cmd!(
        shell,
        "{bin}/mypy --strict --cache-dir {PYTHON}/mypy-cache {PYTHON_SOURCE}"
    )
    .run()
}

/// Node finds packages only beside or above a script, so the source is copied to them.
fn typescript(shell: &Shell) -> Result<()> {
    shell.create_dir(TYPESCRIPT)?;
    for file in shell.read_dir(TYPESCRIPT_SOURCE)? {
        if file.is_file() {
            shell.copy_file(file, TYPESCRIPT)?;
        }
    }
    let _inside = shell.push_dir(TYPESCRIPT);
    cmd!(shell, "npm ci --ignore-scripts --no-audit --no-fund").run()?;
    cmd!(shell, "npm exec --no -- tsc").run()?;
    cmd!(shell, "npm exec --no -- eslint plane.ts").run()
}
