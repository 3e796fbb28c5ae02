//! `episode eval`.
//!
//! Invariant: a task is reported only after its bundle is on disk, and one that
//! fails does not stop the rest.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use episode_kernel::runner::{Agent, SplitRun};
use episode_kernel::{Catalog, Package, Publisher, RunnerProfile};
use racelaw_seams::Real;

use crate::failure::Failure;
use crate::flags::Scoring;
use crate::interrupt::Interrupt;
use crate::outcome::{episode_of, render, to_json};
use crate::progress::during;

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 if every task was scored, 1 if some were not, 2 if none could start."
)]
pub struct Args {
    /// A folder that `episode pack` has sealed
    package: PathBuf,
    /// The folder for the episodes, created if absent
    #[arg(long, value_name = "DIR")]
    output: PathBuf,
    /// The tasks to run [default: the package's only split, else all]
    #[arg(long, value_name = "NAME")]
    split: Option<String>,
    #[command(flatten)]
    scoring: Scoring,
    /// Print one line of JSON for each task
    #[arg(long)]
    json: bool,
    /// The agent's command. It starts in a copy of the subject, so name your own files by absolute paths
    #[arg(last = true, required = true)]
    agent: Vec<String>,
}

/// Points out arguments that name a file here, which the agent's copy does not have.
fn warn_of_relative_paths(agent: &[String], split: &Catalog) {
    let in_subject = |path: &str| {
        split.tasks().any(|task| {
            task.subject()
                .content()
                .contains_key(path.trim_start_matches("./"))
        })
    };
    for token in agent.iter().filter(|token| {
        Path::new(token).is_relative() && Path::new(token).is_file() && !in_subject(token)
    }) {
        eprintln!(
            "warning: the agent starts in a copy of the subject, where there is no {token:?}; give its absolute path"
        );
    }
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let refused = |refusal| Failure::Refused {
        path: args.package.clone(),
        refusal,
    };
    let package =
        during("opening the package", || Package::open(&args.package)).map_err(refused)?;
    let split = package
        .split(args.split.as_deref().unwrap_or(package.default_split()))
        .map_err(refused)?;
    warn_of_relative_paths(&args.agent, &split);

    let interrupt = Interrupt::watch()?;
    let agent = Agent {
        argv: args.agent.clone(),
        processes: interrupt.processes(),
    };
    let mut options = args.scoring.options(RunnerProfile::Local)?;
    options.verifiers = options.verifiers.running_on(interrupt.processes());
    let run = SplitRun::<Real>::new(split, options).map_err(refused)?;
    let publisher = Publisher::<Real>::create(Real, &args.output)
        .and_then(|publisher| publisher.probe().map(|()| publisher));
    let publisher = publisher.map_err(|error| Failure::Unusable {
        path: args.output.clone(),
        error,
    })?;

    let mut outcomes = run.outcomes(&agent, &publisher);
    let (tasks, mut rewards, mut scored) = (outcomes.len(), Vec::new(), 0);
    for number in 1..=tasks {
        let Some(outcome) = during(&format!("task {number} of {tasks}"), || outcomes.next()) else {
            break;
        };
        interrupt.check()?;
        match args.json {
            true => writeln!(io::stdout(), "{}", to_json(&outcome))?,
            false => render(&mut io::stdout(), &outcome)?,
        }
        if let Ok(episode) = episode_of(&outcome) {
            rewards.extend(episode.receipt.reward());
            scored += usize::from(episode.receipt.status() == "ok");
        }
    }
    if !args.json {
        let mean = (!rewards.is_empty()).then(|| {
            format!(
                ", mean reward {:.3}",
                rewards.iter().sum::<f64>() / rewards.len() as f64
            )
        });
        writeln!(
            io::stdout(),
            "{scored} of {tasks} scored{}",
            mean.unwrap_or_default()
        )?;
    }
    Ok(ExitCode::from(u8::from(scored < tasks)))
}
