//! `list`: each law's id and statement, on one line.

use racelaw_protocol::Backend;

use crate::args::ListArgs;
use crate::console::Console;
use crate::error::Error;
use crate::filter;
use crate::report::one_line;
use crate::suites::{self, Build, Env, Workspace};

pub fn list(args: &ListArgs, console: &Console) -> Result<bool, Error> {
    let workspace = &Workspace::open(args.cargo.manifest_path.as_deref())?;
    let build = Build {
        workspace,
        cargo: &args.cargo,
        backend: Backend::Sim,
    };
    let laws = suites::laws(&build.suites(&args.filters, console)?, &Env::new())?;
    let laws = filter::select(&args.filters, laws)?;
    for law in laws.iter().map(|law| &law.info) {
        let text = law
            .problem
            .as_ref()
            .map(|problem| format!("PROBLEM: {problem}"));
        console.say(&format!(
            "{:<4} {}",
            law.id,
            one_line(text.as_ref().unwrap_or(&law.statement))
        ));
    }
    Ok(laws.iter().all(|law| law.info.problem.is_none()))
}
