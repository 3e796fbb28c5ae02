//! `replay`: show one law's failure again.

use std::process::Command;

use racelaw_protocol::{LawToken, wire};

use super::run::search;
use super::session::Session;
use crate::args::ReplayArgs;
use crate::console::Console;
use crate::error::Error;
use crate::report::{self, Law};
use crate::suites::{self, SuiteLaw};

const DEBUGGER: &str = match cfg!(target_os = "macos") {
    true => "lldb -o run --",
    false => "gdb -ex run --args",
};

pub fn replay(name: &str, args: &ReplayArgs, console: &Console) -> Result<bool, Error> {
    let filters = [args.id.to_string()];
    let session = Session::open(name, &args.flags, &filters, "replay", console)?;
    let law = suites::find(&session.laws, &args.id);
    let law = law.ok_or_else(|| Error::NoMatch(args.id.to_string()))?;
    let token = args.token.as_deref().map(LawToken::split);
    let Some(token) = token.filter(|_| law.info.problem.is_none()) else {
        return search(&session, &args.flags, &filters, vec![law.clone()]);
    };
    let part = token.part_of(&law.info)?;
    if args.break_at.is_some() || args.debugger.is_some() {
        return debug(law, &token, args);
    }
    let jobs = args.flags.search.jobs();
    let part = session
        .runner()
        .part(law, part, token.mode(None), jobs, &|_| ())?;
    let law = Law::new(law, vec![part]);
    console.say(&match law.verdict.holds() {
        true => format!("{} no longer fails with this token", law.id),
        false => report::law_line(&law),
    });
    session.conclude(&session.report(&filters, vec![law]))
}

/// Hands the terminal to a debugger that runs the schedule in one process.
fn debug(law: &SuiteLaw, token: &LawToken, args: &ReplayArgs) -> Result<bool, Error> {
    let words = shlex::split(args.debugger.as_deref().unwrap_or(DEBUGGER)).unwrap_or_default();
    let Some((program, options)) = words.split_first() else {
        return Err(Error::Usage(
            "--debugger takes a command, such as \"lldb --\"".to_owned(),
        ));
    };
    let mut debugger = law.suite.surround(Command::new(program), &law.env);
    debugger.args(options).arg(&law.suite.executable);
    debugger.args([
        wire::DEBUG_FLAG,
        &law.info.id.to_string(),
        &token.to_string(),
    ]);
    debugger.args(args.break_at.map(|step| step.to_string()));
    // Ctrl-C is meant for the debugger, which must outlive it.
    let _ = ctrlc::set_handler(|| ());
    Ok(debugger
        .status()
        .map_err(Error::io("run", program))?
        .success())
}
