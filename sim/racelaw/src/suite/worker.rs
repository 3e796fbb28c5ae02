//! The process that runs one part.
//!
//! Invariant: it runs one part and then exits, so whatever that part leaves behind
//! reaches no other. Once its supervisor has gone, it ends itself and the law's programs.

use std::io::{self, Write};
use std::process::{self, ExitCode};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

use racelaw_protocol::wire::{self, Reply};
use racelaw_protocol::{
    Backend, DEFAULT_SEED, LawToken, Mode, PartResult, Replayed, Request, RunPart, Stale, explain,
    programs,
};

use super::{Suite, catalog, simulated, unsimulated};
use crate::backend;
use crate::kit::skip;

const HEARTBEAT: Duration = Duration::from_millis(100);
const UNSCHEDULED: &str =
    "only racelaw's own engine replays a schedule, and it does not run this part";

static RUNS: AtomicU64 = AtomicU64::new(0);
/// Held while a reply is written, so that two never mix.
static SPEAKING: Mutex<()> = Mutex::new(());

/// Tells the supervisor that the body is starting again, so the law is not hung.
pub(crate) fn count_run() {
    RUNS.fetch_add(1, Ordering::Relaxed);
}

/// How often the body has been started.
pub(crate) fn runs() -> u64 {
    RUNS.load(Ordering::Relaxed)
}

pub(super) fn serve(suite: &Suite, version: &str) -> ExitCode {
    if version != wire::VERSION {
        let own = env!("CARGO_PKG_VERSION");
        eprintln!("it uses racelaw {own}: run `cargo install cargo-racelaw --version {own}`");
        return ExitCode::from(wire::OTHER_VERSION);
    }
    finish(&match wire::read_request(io::stdin()) {
        Ok(Request::List) => match suite.laws() {
            Ok(laws) => Reply::Listed(laws),
            Err(error) => Reply::Refused(error.to_string()),
        },
        Ok(Request::Run(request)) => {
            programs::gather();
            thread::spawn(report_progress);
            run(&request)
        }
        Err(error) => Reply::Refused(format!("the request cannot be read: {error}")),
    })
}

/// Says the last word and exits, whatever the law's threads are doing.
pub(crate) fn finish(reply: &Reply) -> ! {
    // The locks are never released, so only one thread has the last word.
    let mut stdout = io::stdout().lock();
    let _speaking = SPEAKING.lock();
    say(&mut stdout, reply);
    process::exit(0)
}

fn report_progress() {
    thread::sleep(HEARTBEAT);
    let mut output = unlocked_stdout();
    loop {
        let speaking = SPEAKING.lock();
        say(&mut output, &Reply::Progress(runs()));
        drop(speaking);
        thread::sleep(HEARTBEAT);
    }
}

/// Standard output without its lock, which a law that hangs may hold for good.
fn unlocked_stdout() -> Box<dyn Write> {
    #[cfg(unix)]
    if let Ok(copy) = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned() {
        return Box::new(std::fs::File::from(copy));
    }
    Box::new(io::stdout())
}

/// Writes a reply. If the supervisor has gone, nobody else is left to end the law.
fn say(output: impl Write, reply: &Reply) {
    if wire::write_reply(output, reply).is_err() {
        programs::end(process::id());
        process::exit(1);
    }
}

fn run(request: &RunPart) -> Reply {
    let Some(part) = catalog::find(&request.id, request.part.as_deref()) else {
        return Reply::Refused(format!("this suite has no such part of {}", request.id));
    };
    skip::take_reason();
    let engine_runs_it = !part.settings.once && request.backend == Backend::Sim;
    let saved = match &request.mode {
        Mode::Replay { schedule, break_at } if engine_runs_it => {
            return simulated::replay(part, request, schedule, *break_at);
        }
        Mode::Replay { .. } => {
            return Reply::Refused(format!(
                "the token does not fit {}: {UNSCHEDULED}",
                request.id
            ));
        }
        Mode::Search { regressions } => &regressions[..],
        Mode::Detect => &[],
    };
    Reply::Finished(Replayed::Ran(if engine_runs_it {
        simulated::search(part, request, saved)
    } else if part.settings.once {
        let stale = saved.iter().map(|schedule| Stale {
            schedule: schedule.clone(),
            reason: UNSCHEDULED.to_owned(),
        });
        PartResult {
            stale: stale.collect(),
            ..unsimulated::once(part)
        }
    } else {
        backend::search(part, request)
    }))
}

/// Replays a token in this very process, which a debugger has started.
pub(super) fn debug(suite: &Suite, id: &str, token: &str, step: Option<&str>) -> ExitCode {
    let (text, status) = match replay_in_place(suite, id, token, step) {
        Ok(ended) => ended,
        Err(error) => (format!("error: {error}"), 2),
    };
    println!("{text}");
    ExitCode::from(status)
}

fn replay_in_place(
    suite: &Suite,
    id: &str,
    token: &str,
    step: Option<&str>,
) -> Result<(String, u8), Box<dyn std::error::Error>> {
    let (id, token) = (id.parse()?, LawToken::split(token));
    let laws = suite.laws()?;
    let law = laws
        .iter()
        .find(|law| law.id == id)
        .ok_or("this suite has no such law")?;
    let part = token.part_of(law)?;
    let request = RunPart {
        id,
        part: part.name.clone(),
        backend: Backend::Sim,
        seed: DEFAULT_SEED,
        schedules: None,
        timeout: None,
        jobs: 1,
        // A step to stop at, even one that never comes, turns the engine's watchdog off.
        mode: token.mode(Some(step.map_or(Ok(u32::MAX), str::parse)?)),
    };
    match run(&request) {
        Reply::Finished(Replayed::Ran(result)) if result.verdict.fails() => {
            Ok((explain(&law.id, &law.statement, part, &result, None), 1))
        }
        Reply::Finished(Replayed::Ran(_)) => Ok((format!("{} no longer fails", law.id), 0)),
        Reply::Finished(Replayed::Diverged(why)) | Reply::Refused(why) => Err(why.into()),
        Reply::Progress(_) | Reply::Listed(_) => unreachable!("a run ends in a result"),
    }
}
