//! The suite as `cargo test` and `cargo nextest` see it: one test for each law.
//!
//! Invariant: a law that skips is never shown as passed unless the user has asked for
//! that, and a failure ends in commands that need nothing installed but Cargo.

use std::env::{self, VarError};
use std::error::Error;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::time::Duration;

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use racelaw_protocol::{
    Backend, DEFAULT_SEED, LawInfo, LawToken, Mode, PartInfo, Regressions, ReplayCommands,
    Replayed, RunPart, Supervisor, Verdict, explain, printable,
};

use super::Suite;

const SEED: &str = "RACELAW_SEED";
const SCHEDULES: &str = "RACELAW_SCHEDULES";
const TOKEN: &str = "RACELAW_REPLAY";
const SKIPS: &str = "RACELAW_SKIPS";

/// What every law of one run shares.
struct Run {
    /// The command that runs this suite, up to its filter.
    command: String,
    seed: u64,
    schedules: Option<u64>,
    token: Option<LawToken>,
    regressions: Regressions,
    denies_skips: bool,
    echo: bool,
}

pub(super) fn run(suite: &Suite) -> ExitCode {
    let arguments = Arguments::from_args();
    match trials(suite, &arguments) {
        Ok(trials) => libtest_mimic::run(&arguments, trials).exit_code(),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

fn trials(suite: &Suite, arguments: &Arguments) -> Result<Vec<Trial>, Box<dyn Error>> {
    let Suite {
        package, target, ..
    } = suite;
    // Cargo tells a test its crate's name, in which each `-` of the target's has become `_`.
    let target = match target.contains('_') {
        true => format!("'{}'", target.replace('_', "[-_]")),
        false => (*target).to_owned(),
    };
    let profile = if cfg!(debug_assertions) {
        ""
    } else {
        " --release"
    };
    let run = Arc::new(Run {
        command: format!("cargo test{profile} -p {package} --test {target}"),
        seed: number(SEED)?.unwrap_or(DEFAULT_SEED),
        schedules: match number(SCHEDULES)? {
            Some(0) => return Err(format!("{SCHEDULES} must be at least 1").into()),
            budget => budget,
        },
        token: env::var(TOKEN).ok().as_deref().map(LawToken::split),
        regressions: Regressions::load(Path::new(suite.folder))?,
        denies_skips: denies_skips()?,
        echo: arguments.nocapture,
    });
    let trials = suite.laws()?.into_iter().map(|law| {
        let run = run.clone();
        Trial::ignorable_test(format!("{}::{}", law.id, law.name), move || run.law(&law))
    });
    Ok(trials.collect())
}

fn number(variable: &str) -> Result<Option<u64>, String> {
    match env::var(variable).map(|text| text.trim().parse()) {
        Ok(Ok(number)) => Ok(Some(number)),
        Err(VarError::NotPresent) => Ok(None),
        _ => Err(format!("{variable} must be a whole number")),
    }
}

/// nextest knows only passed and failed once a test has started, so there a skip fails by default.
fn denies_skips() -> Result<bool, String> {
    match env::var(SKIPS)
        .map(|text| text.trim().to_lowercase())
        .as_deref()
    {
        Ok("allow") => Ok(false),
        Ok("deny") => Ok(true),
        Err(VarError::NotPresent) => Ok(env::var_os("NEXTEST").is_some()),
        _ => Err(format!("{SKIPS} must be `allow` or `deny`")),
    }
}

impl Run {
    fn law(&self, law: &LawInfo) -> Result<Completion, Failed> {
        if let Some(problem) = &law.problem {
            return Err(problem.into());
        }
        let replay = match &self.token {
            Some(token) => Some((token.part_of(law)?, token.mode(None))),
            None => None,
        };
        let searches = law.parts.iter().map(|part| {
            let regressions = self.regressions.schedules(&law.id, part);
            (part, Mode::Search { regressions })
        });
        let (mut explanations, mut skip) = (Vec::new(), None);
        // One schedule that holds is no reason to pass the test, so the search follows it.
        for (part, mode) in replay.into_iter().chain(searches) {
            if self.token.is_some() && !explanations.is_empty() {
                break;
            }
            let result = match self.part(law, part, mode)? {
                Replayed::Ran(result) => result,
                Replayed::Diverged(why) => return Err(why.into()),
            };
            for stale in &result.stale {
                eprintln!("{}: the saved schedule {} is stale", law.id, stale.schedule);
            }
            if result.verdict.fails() {
                let token = result
                    .failure
                    .as_ref()
                    .map(|failure| LawToken::of(part, failure));
                let replay = token.map(|token| self.replay_commands(law, &token));
                explanations.push(explain(
                    &law.id,
                    &law.statement,
                    part,
                    &result,
                    replay.as_ref(),
                ));
            } else if result.verdict == Verdict::Skipped {
                skip = Some(result.reason.unwrap_or_default());
            }
        }
        match skip {
            _ if !explanations.is_empty() => Err(explanations.join("\n").into()),
            Some(reason) if self.denies_skips => Err(format!(
                "law {} was skipped: {}\n\n\
                 That is not a pass. {SKIPS}=allow lets it through, and nextest then shows it as one.",
                law.id,
                printable(&reason)
            )
            .into()),
            Some(reason) => Ok(Completion::ignored_with(reason)),
            None => Ok(Completion::Completed),
        }
    }

    fn part(&self, law: &LawInfo, part: &PartInfo, mode: Mode) -> Result<Replayed, Failed> {
        let request = RunPart {
            id: law.id.clone(),
            part: part.name.clone(),
            backend: Backend::Sim,
            seed: self.seed,
            schedules: self.schedules,
            timeout: None,
            // The harness already spreads the laws over the cores.
            jobs: 1,
            mode,
        };
        let supervisor = Supervisor {
            echo: self.echo,
            ..Supervisor::default()
        };
        let worker = Command::new(env::current_exe()?);
        Ok(supervisor.run(worker, request, Duration::from_secs(part.timeout))?)
    }

    fn replay_commands(&self, law: &LawInfo, token: &LawToken) -> ReplayCommands {
        let budget = self
            .schedules
            .map(|n| format!("{SCHEDULES}={n} "))
            .unwrap_or_default();
        let test = format!(
            "{budget}{} -- --exact {}::{}",
            self.command, law.id, law.name
        );
        let by_seed = format!("{SEED}={} {test}", self.seed);
        let rest = if token.is_rerun() { &by_seed } else { &test };
        let by_token = format!("{TOKEN}={token} {rest}");
        ReplayCommands { by_seed, by_token }
    }
}
