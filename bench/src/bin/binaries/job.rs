//! Timing one command beside its floor.
//!
//! Invariant: a figure is the best of three runs, each of which succeeded.

use std::io::{BufRead, BufReader};
use std::path::{self, Path};
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use bench::table::{figure, row, span, times};
use wait4::Wait4;

#[derive(Clone, Copy)]
pub struct Cost {
    wall: f64,
    cpu: f64,
    mib: f64,
}

/// The costs of a floor, of the release build and of the dev build.
pub type Costs = [Cost; 3];

/// A command against its floor at the worse size, and against itself at a tenth of the size.
#[derive(Clone, Copy)]
pub struct Ratios {
    pub release: f64,
    pub dev: f64,
    pub time_growth: f64,
    pub memory_growth: f64,
}

impl Ratios {
    pub fn of([small, large]: [Costs; 2]) -> Self {
        let over_floor =
            |at: usize| (small[at].wall / small[0].wall).max(large[at].wall / large[0].wall);
        Self {
            release: over_floor(1),
            dev: over_floor(2),
            time_growth: (large[1].cpu / small[1].cpu).max(large[2].cpu / small[2].cpu),
            memory_growth: (large[1].mib / small[1].mib).max(large[2].mib / small[2].mib),
        }
    }
}

pub fn built(profile: &str, program: &str) -> Command {
    Command::new(path::absolute(format!("target/{profile}/{program}")).unwrap())
}

fn shell(script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]);
    shell
}

/// Starts a server, and gives the line in which it names its address.
pub fn listening(command: &mut Command) -> (Child, String) {
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
    let address = lines.find_map(|line| line.ok().filter(|line| line.contains("http://")));
    (child, address.expect("the server listens"))
}

/// Runs a command to its end, or a server until it listens.
fn run(command: &mut Command) -> Cost {
    let (serves, start) = (
        command.get_args().any(|word| word == "serve"),
        Instant::now(),
    );
    let mut child = match serves {
        true => listening(command).0,
        false => command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    };
    if serves {
        child.kill().unwrap();
    }
    let ended = child.wait4().unwrap();
    assert!(serves || ended.status.success(), "{command:?} failed");
    Cost {
        wall: start.elapsed().as_secs_f64(),
        cpu: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        mib: ended.rusage.maxrss as f64 / f64::from(1 << 20),
    }
}

pub struct Job<'a> {
    pub name: String,
    pub folder: &'a Path,
    /// A script that undoes a run. It is not timed.
    pub reset: &'a str,
    /// A script that does the least that the command must.
    pub floor: &'a str,
    /// The program and its arguments, with a space between them.
    pub command: &'a str,
}

impl Job<'_> {
    /// Prints a row.
    pub fn measure(&self) -> Costs {
        let best = |mut command: Command| {
            let runs = (0..3).map(|_| {
                run(shell(self.reset).current_dir(self.folder));
                run(command.current_dir(self.folder))
            });
            let least = |a: Cost, b: Cost| Cost {
                wall: a.wall.min(b.wall),
                cpu: a.cpu.min(b.cpu),
                mib: a.mib.min(b.mib),
            };
            runs.reduce(least).unwrap()
        };
        let (program, arguments) = self.command.split_once(' ').unwrap();
        let floor = best(shell(self.floor));
        let [release, dev] = ["release", "debug"].map(|profile| {
            let mut command = built(profile, program);
            command.args(arguments.split(' '));
            best(command)
        });
        row(&[
            &self.name,
            &span(floor.wall),
            &span(release.wall),
            &times(release.wall / floor.wall),
            &span(release.cpu),
            &figure(release.mib),
            &span(dev.wall),
            &times(dev.wall / floor.wall),
        ]);
        [floor, release, dev]
    }
}
