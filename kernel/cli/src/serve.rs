//! `episode serve`.
//!
//! Invariant: everything is checked before the port is bound, and the banner is
//! printed only once a signal would stop the server cleanly.

use std::ffi::OsString;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::{self, ExitCode};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use episode_kernel::{DEFAULT_SESSION_LIMIT, Package, RunnerProfile};
use episode_ors::{Adapter, DEFAULT_IDLE_TIMEOUT, Offer, Settings};
use episode_server::{Address, DEFAULT_HOST, DEFAULT_PORT, ENVIRONMENT, Limits, PREFIX, Server};
use racelaw_seams::{Interruptible, Real};
use rustix::io::Errno;
use rustix::process::{Pid, Resource, getrlimit, setrlimit, test_kill_process};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::failure::Failure;
use crate::flags::Scoring;
use crate::progress::during;

/// Enough for every connection, with room to spare for bundles and tests.
const DESCRIPTORS: u64 = 4096;

#[derive(clap::Args)]
#[command(after_help = "Ctrl-C stops it, after up to 30 s for the submissions in flight.")]
pub struct Args {
    /// A folder that `episode pack` has sealed
    package: PathBuf,
    /// The folder for the episodes, created if absent (required)
    #[arg(long, value_name = "DIR")]
    output: Option<OsString>,
    /// The tasks to serve [default: the package's only split, else all]
    #[arg(long, value_name = "NAME")]
    split: Option<String>,
    /// The address to listen on
    #[arg(long, default_value = DEFAULT_HOST)]
    host: String,
    /// The port to listen on; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PORT)]
    port: u16,
    /// Allow a host that is not loopback. There is no authentication and no TLS
    #[arg(long)]
    allow_remote: bool,
    #[command(flatten)]
    scoring: Scoring,
    /// The most sessions at once, finished ones included
    #[arg(long, value_name = "N", default_value = DEFAULT_SESSION_LIMIT.to_string())]
    max_sessions: NonZero<usize>,
    /// How long a session may go unused before it is closed
    #[arg(long, value_name = "SECONDS", default_value = DEFAULT_IDLE_TIMEOUT.as_secs().to_string())]
    idle_timeout: NonZero<u64>,
    /// The most submissions scored at once [default: the core count, at least 2]
    #[arg(long, value_name = "N")]
    workers: Option<NonZero<usize>>,
}

/// What bears our own id was left by an earlier process, as in a restarted container.
fn is_another_live_process(owner: &str) -> bool {
    let Ok(id) = owner.parse::<u32>() else {
        return true;
    };
    let pid = i32::try_from(id).ok().and_then(Pid::from_raw);
    id != process::id() && pid.is_some_and(|pid| test_kill_process(pid) != Err(Errno::SRCH))
}

/// The usual soft limit is no more than the limit on connections alone.
fn allow_enough_descriptors() -> io::Result<()> {
    let mut limit = getrlimit(Resource::Nofile);
    let wanted = limit
        .maximum
        .map_or(DESCRIPTORS, |most| most.min(DESCRIPTORS));
    limit.current = limit.current.map(|current| current.max(wanted));
    Ok(setrlimit(Resource::Nofile, limit)?)
}

fn admit(args: &Args, tests: &Interruptible) -> Result<Arc<Adapter>, Failure> {
    let package = during("opening the package", || Package::open(&args.package));
    let package = package.map_err(|refusal| Failure::Refused {
        path: args.package.clone(),
        refusal,
    })?;
    let offer = Offer::of(&package, args.split.as_deref())?;
    let mut scoring = args.scoring.options(RunnerProfile::Submission)?;
    scoring.verifiers = scoring.verifiers.running_on(Arc::new(tests.clone()));
    scoring.session_limit = args.max_sessions.get();
    let settings = Settings {
        scoring,
        idle_timeout: Duration::from_secs(args.idle_timeout.get()),
        is_alive: is_another_live_process,
        ..Settings::new(args.output.clone().unwrap_or_default())
    };
    let admitted = during("admitting tasks", || Adapter::admit(offer, settings, Real));
    Ok(admitted?)
}

fn banner(adapter: &Adapter, address: SocketAddr) -> String {
    let reach = match address.ip().is_loopback() {
        true => "loopback only",
        false => "beyond loopback, with no authentication",
    };
    format!(
        "environment  {}\n\
         split        {} (tasks: {})\n\
         output       {}\n\
         reachable    {reach}\n\
         ors-sdk      environment `{ENVIRONMENT}`, with the address below less {PREFIX}\n\
         listening    http://{address}{PREFIX}\n",
        adapter.env_id(),
        adapter.split(),
        adapter.briefs().len(),
        adapter.output().display(),
    )
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let address = Address::new(&args.host, args.port, args.allow_remote)?;
    let tests = Interruptible::default();
    let adapter = admit(args, &tests)?;
    let mut limits = Limits::default();
    limits.workers = args.workers.unwrap_or(limits.workers);
    allow_enough_descriptors()?;

    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let bound = Server::bind(&address, adapter.clone(), limits);
    let server = bound.map_err(|error| Failure::NotBound {
        host: args.host.clone(),
        port: args.port,
        error,
    })?;
    let banner = banner(&adapter, server.address());
    let running = server.start()?;
    io::stdout().write_all(banner.as_bytes())?;
    io::stdout().flush()?;

    signals.forever().next();
    if !running.drain() {
        eprintln!("warning: work was still in flight after the grace period, and is abandoned");
        tests.0.store(true, Ordering::SeqCst);
    }
    Ok(ExitCode::SUCCESS)
}
