//! What one command costs, with all the processes that it starts.

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;
use xshell::{Cmd, Result};

const LOG: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/bench/command.log");
/// A command is run up to five times, until it has taken this many seconds.
const ENOUGH: f64 = 3.0;

#[derive(Clone, Copy)]
pub struct Cost {
    pub wall: f64,
    pub cpu: f64,
    /// The peak of its largest process.
    pub mib: f64,
}

/// The best of several runs of the command that `prepare` gives. What it needs must be built already.
pub fn best<'a>(mut prepare: impl FnMut() -> Result<Cmd<'a>>) -> Result<Cost> {
    let first = once(prepare()?);
    let (mut best, mut spent) = (first, first.wall);
    for _ in 1..5 {
        if spent >= ENOUGH {
            break;
        }
        let cost = once(prepare()?);
        spent += cost.wall;
        best = Cost {
            wall: best.wall.min(cost.wall),
            cpu: best.cpu.min(cost.cpu),
            mib: best.mib.min(cost.mib),
        };
    }
    Ok(best)
}

/// Runs a command, which must succeed.
pub fn once(command: Cmd<'_>) -> Cost {
    let mut command = Command::from(command);
    let log = File::create(LOG).expect("the log can be written");
    command
        .stdin(Stdio::null())
        .stderr(log.try_clone().expect("the log is open"))
        .stdout(log);
    let start = Instant::now();
    let ended = command.spawn().and_then(|mut child| child.wait4());
    let wall = start.elapsed().as_secs_f64();
    let ended = ended.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(
        ended.status.success(),
        "{command:?} failed:\n{}",
        fs::read_to_string(LOG).unwrap_or_default()
    );
    Cost {
        wall,
        cpu: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        mib: ended.rusage.maxrss as f64 / f64::from(1 << 20),
    }
}
