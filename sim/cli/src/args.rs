//! The command line.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, value_parser};
use clap_complete::Shell;
use racelaw_protocol::{Backend, LawId, printable};

use crate::error::Error;

/// The longest soak, which keeps a deadline within what a clock can hold.
const MAX_TIME: Duration = Duration::from_secs(366 * 24 * 60 * 60);

/// Runs a workspace's race laws. With no command it means `run`.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
#[command(after_help = "Exit status: 0 when the gate passes, 1 when it fails, \
                        2 for a wrong call or a build error.")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: RunArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run laws and write the reports
    Run(RunArgs),
    /// Show a failure again, by its seed or its token
    Replay(ReplayArgs),
    /// Run each mutant against the laws that it names
    Mutants(MutantsArgs),
    /// Show ids and statements
    List(ListArgs),
    /// Render a stored run, or compare it with an older one
    Report(ReportArgs),
    /// Join the runs of shards
    Merge(MergeArgs),
    /// Add a first suite to a package
    Init(InitArgs),
    /// Print a completion script for a shell
    Completions { shell: Shell },
}

#[derive(Args)]
pub struct RunArgs {
    /// An id (K21), a family (K) or part of a function's name [default: every law]
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    #[command(flatten)]
    pub flags: RunFlags,
}

#[derive(Args)]
pub struct RunFlags {
    #[command(flatten)]
    pub search: SearchArgs,
    /// Soak: keep searching with further seeds for this long, such as 10m or 8h
    #[arg(long, value_name = "SPAN", value_parser = span)]
    pub time: Option<Duration>,
    /// Who schedules the laws
    #[arg(long, default_value = "sim", value_parser = backend())]
    pub backend: Backend,
    /// Run against a scratch copy that holds this mutant
    #[arg(long, value_name = "NAME")]
    pub mutant: Option<String>,
    /// Run the Kth of N shares of the laws, or of the seeds with --time
    #[arg(long, value_name = "K/N", value_parser = shard)]
    pub shard: Option<(u32, u32)>,
    /// Fail if a law is skipped
    #[arg(long)]
    pub deny_skips: bool,
    /// Fail if a saved failure no longer fits the code
    #[arg(long)]
    pub deny_stale: bool,
    /// Save each failing schedule in its package's regressions file
    #[arg(long)]
    pub save: bool,
    /// Show what laws print, as they print it
    #[arg(long)]
    pub no_capture: bool,
    /// Where the reports go [default: target/racelaw]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub cargo: CargoArgs,
}

#[derive(Args, Clone)]
pub struct SearchArgs {
    /// The seed of the search [default: 0, or a fresh one with --time]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// The most schedules for each part, in place of its own budget
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..u64::MAX))]
    pub schedules: Option<u64>,
    /// Cores to use; the result does not depend on it [default: all]
    #[arg(long, short, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
    /// The time that one run of a law may take before it counts as hung, in place of its own
    #[arg(long, value_name = "SPAN", value_parser = span)]
    pub timeout: Option<Duration>,
}

impl SearchArgs {
    pub fn jobs(&self) -> usize {
        let cores = || thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.jobs.map_or_else(cores, usize::from)
    }
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Cargo options")]
pub struct CargoArgs {
    /// Build the suites with optimisations
    #[arg(long)]
    pub release: bool,
    /// Features to turn on, as for `cargo test`
    #[arg(long, short = 'F', value_name = "LIST")]
    pub features: Vec<String>,
    /// A Cargo.toml of the workspace
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
}

impl CargoArgs {
    /// The features, however their list was spelt.
    pub fn feature_set(&self) -> BTreeSet<String> {
        let names = self.features.iter().flat_map(|list| list.split([',', ' ']));
        names
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect()
    }
}

#[derive(Args)]
pub struct ReplayArgs {
    /// The law
    pub id: LawId,
    /// Run this one schedule: exit 1 if it fails again, 0 if not, 2 if it has diverged
    #[arg(long, conflicts_with_all = ["time", "shard"])]
    pub token: Option<String>,
    /// Replay under a debugger, and stop before this step
    #[arg(long, value_name = "STEP", requires = "token")]
    pub break_at: Option<u32>,
    /// Replay under this command [default with --break-at: "gdb -ex run --args", or lldb on macOS]
    #[arg(long, value_name = "COMMAND", requires = "token")]
    pub debugger: Option<String>,
    #[command(flatten)]
    pub flags: RunFlags,
}

#[derive(Args)]
pub struct MutantsArgs {
    /// An id (K21), a family (K) or part of a mutant's name [default: every mutant]
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    /// Run every law against each mutant
    #[arg(long)]
    pub all: bool,
    /// Only check that each mutant fits the source, and say how it is built
    #[arg(long, conflicts_with = "all")]
    pub check: bool,
    #[command(flatten)]
    pub search: SearchArgs,
    #[command(flatten)]
    pub cargo: CargoArgs,
}

#[derive(Args)]
pub struct ListArgs {
    /// An id (K21), a family (K) or part of a function's name [default: every law]
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    #[command(flatten)]
    pub cargo: CargoArgs,
}

#[derive(Args)]
pub struct ReportArgs {
    /// A report.json, or its folder [default: target/racelaw]
    pub run: Option<PathBuf>,
    /// Show what changed since this older run
    #[arg(long, value_name = "OLD")]
    pub against: Option<PathBuf>,
    /// Fail if a law or a part was removed, is now skipped or holds less strongly
    #[arg(long, requires = "against")]
    pub deny_losses: bool,
    /// Fail if a law is skipped
    #[arg(long)]
    pub deny_skips: bool,
    /// Where the reports go [default: beside the run, which is left as it is]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

#[derive(Args)]
pub struct MergeArgs {
    /// Each shard's report.json, or its folder
    #[arg(value_name = "SHARD", required = true)]
    pub shards: Vec<PathBuf>,
    /// Fail if a law is skipped
    #[arg(long)]
    pub deny_skips: bool,
    /// Where the reports go [default: target/racelaw]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

#[derive(Args)]
pub struct InitArgs {
    /// The package [default: the one in this folder]
    #[arg(long, short, value_name = "NAME")]
    pub package: Option<String>,
    /// Take racelaw from this git repository
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    pub git: Option<String>,
    /// Take racelaw from this folder
    #[arg(long, value_name = "DIR")]
    pub path: Option<PathBuf>,
    /// A Cargo.toml of the workspace
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
}

/// The name that this program was called by, and what it is to do.
pub fn parse() -> Result<(String, Command), Error> {
    let mut words: Vec<OsString> = env::args_os().collect();
    let mut name = quoted(&words.first().cloned().unwrap_or_default().to_string_lossy());
    if words.get(1).is_some_and(|word| word == "racelaw") {
        words.remove(1);
        name = "cargo racelaw".to_owned();
    }
    // Cargo does not tell a program which alias started it, so the alias does.
    if words.len() > 2 && words[1] == "--called-as" {
        name = words[2].to_string_lossy().into_owned();
        words.drain(1..3);
    }
    let matches = Cli::command().bin_name(&name).try_get_matches_from(words);
    match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(Cli { command, run }) => Ok((name, command.unwrap_or(Command::Run(run)))),
        Err(error) if error.use_stderr() => Err(Error::Usage(one_line(&error))),
        Err(help) => help.exit(),
    }
}

/// `word` as a shell reads it back.
pub fn quoted(word: &str) -> String {
    shlex::try_quote(word)
        .expect("an argument holds no NUL")
        .into_owned()
}

pub fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "cargo-racelaw", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// clap's complaint and its suggestion, without the usage text.
fn one_line(error: &clap::Error) -> String {
    let text = error.to_string();
    let useful = |part: &&str| part.starts_with("error:") || part.contains("tip: a similar");
    let parts = text.split("\n\n").filter(useful);
    let parts: Vec<_> = parts
        .map(|part| part.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    printable(parts.join("; ").trim_start_matches("error: "))
}

fn backend() -> impl TypedValueParser<Value = Backend> {
    PossibleValuesParser::new(Backend::ALL.map(Backend::name)).map(|name| {
        let named = Backend::ALL
            .into_iter()
            .find(|backend| backend.name() == name);
        named.expect("clap has checked the name")
    })
}

fn span(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text) {
        Ok(span) if (Duration::from_secs(1)..=MAX_TIME).contains(&span) => Ok(span),
        Ok(_) => Err("expected between a second and a year".to_owned()),
        Err(_) => Err("expected a number and a unit, such as 30s, 10m or 8h".to_owned()),
    }
}

fn shard(text: &str) -> Result<(u32, u32), &'static str> {
    let (index, count) = text.split_once('/').unwrap_or_default();
    match (index.parse(), count.parse()) {
        (Ok(index), Ok(count)) if (1..=count).contains(&index) => Ok((index, count)),
        _ => Err("expected K/N with K from 1 to N, such as 2/4"),
    }
}
