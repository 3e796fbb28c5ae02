//! `episode verify`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use episode_kernel::Json;
use episode_kernel::bundle::{Outcome, Replay, replay};

use crate::failure::Failure;
use crate::flags::Confinement;
use crate::interrupt::Interrupt;
use crate::progress::during;
use crate::terminal::one_line;

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 if it is closed, 1 on a mismatch, 2 if it cannot be judged here."
)]
pub struct Args {
    /// The folder of one episode, named episode-…
    bundle: PathBuf,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    confinement: Confinement,
}

fn signal_detail(signal: &Json) -> String {
    let [replayed, sealed] =
        ["replayed", "receipt"].map(|key| signal[key].as_str().unwrap_or("nothing"));
    if replayed != sealed {
        format!("sealed as {sealed}, replayed as {replayed}")
    } else if signal["evidence_match"] == Json::Bool(false) {
        format!("{replayed}, but with other evidence")
    } else if signal["output_match"] == Json::Bool(false) {
        format!("{replayed}, with other output")
    } else {
        replayed.to_owned()
    }
}

fn render(out: &mut impl Write, report: &Replay) -> io::Result<()> {
    let mut line = |name: &str, check: &Json, detail: &str| {
        let mark = if check["ok"] == Json::Bool(true) {
            "ok"
        } else {
            "FAILED"
        };
        writeln!(
            out,
            "{}",
            one_line(format!("{mark:<7}{name:<29}{detail}").trim_end())
        )
    };
    for (name, check) in report.checks.listed() {
        match check.as_object().filter(|_| name == "signals") {
            Some(signals) => signals.iter().try_for_each(|(name, signal)| {
                line(&format!("signal {name}"), signal, &signal_detail(signal))
            })?,
            None => line(name, check, check["detail"].as_str().unwrap_or_default())?,
        }
    }
    let id = report.episode_id.as_deref();
    let id = one_line(id.unwrap_or("not the folder of one episode"));
    writeln!(out, "{}: {id}", report.outcome.as_str())
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let interrupt = Interrupt::watch()?;
    let verifiers = args
        .confinement
        .verifiers()
        .running_on(interrupt.processes());
    let report = during("replaying", || replay(&args.bundle, &verifiers));
    interrupt.check()?;
    match args.json {
        true => write!(io::stdout(), "{}", report.to_json().pretty())?,
        false => render(&mut io::stdout(), &report)?,
    }
    Ok(ExitCode::from(match report.outcome {
        Outcome::Closed => 0,
        Outcome::Mismatch => 1,
        Outcome::Unavailable => 2,
    }))
}
