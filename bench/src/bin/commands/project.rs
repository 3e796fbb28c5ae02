//! An installed `cargo racelaw` in a user's project, at a usual size and at ten times that.

use std::path::PathBuf;

use bench::table::{at_least, at_most, figure, heading, row, span, times};
use xshell::{Cmd, Result, Shell, cmd};

use crate::cost::{Cost, best, once};
use crate::shop;

const SIZES: [usize; 2] = [100, 1000];
const BROWSER: &str = "chromium --headless --no-sandbox --disable-gpu --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --user-data-dir=target/browser \
    --screenshot=target/page.png";

struct Projects {
    shells: [Shell; 2],
    racelaw: PathBuf,
    /// How much ten times the size costs, in time and in memory, for each row that is judged.
    growth: Vec<(f64, f64)>,
}

pub fn measure(shell: &Shell) -> Result<()> {
    let mut projects = Projects::build(shell)?;
    heading(
        "A generated crate, with a mutant for each law",
        &[
            "Wall time, and the largest process",
            "100 laws",
            "1,000 laws",
            "CPU time, 1,000 laws",
            "Growth of CPU time",
        ],
    );
    let plain = projects.floor(
        "Floor: plain `#[test]`s that call `check`",
        "cargo test --test plain",
    )?;
    let tested = projects.judged("`cargo test`", "cargo test --test laws R")?;
    let one_job = projects.judged("`cargo racelaw`, one job", "racelaw R --jobs 1")?;
    let run = projects.judged("`cargo racelaw`, two jobs", "racelaw R --jobs 2")?;
    let plain_release = projects.floor(
        "Floor: plain `#[test]`s, release",
        "cargo test --release --test plain",
    )?;
    let release = projects.judged("`cargo racelaw --release`", "racelaw R --release --jobs 2")?;
    projects.floor(
        "Floor: copying the reports",
        "cp -R target/racelaw/. target/copied",
    )?;
    projects.judged(
        "`report`: reads one format and writes three",
        "racelaw report target/racelaw",
    )?;
    let blank = projects.floor(
        "Floor: Chromium draws a blank page",
        &format!("{BROWSER} about:blank"),
    )?;
    let page = projects.judged(
        "Chromium draws the report",
        &format!("{BROWSER} target/racelaw/report.html"),
    )?;
    let matrix = projects.judged("`mutants`", "racelaw mutants R --jobs 2")?;
    projects.floor("Floor: a law that does nothing", "racelaw S2")?;
    projects.judged("A law with two source checks", "racelaw S1")?;

    let worst = |of: fn(&(f64, f64)) -> f64| projects.growth.iter().map(of).fold(0.0, f64::max);
    at_most(
        "Ten times the size, the worst growth of CPU time",
        worst(|it| it.0),
        12.0,
    );
    at_most(
        "Ten times the size, the worst growth of memory",
        worst(|it| it.1),
        12.0,
    );
    at_least(
        "Two jobs against one, over 1,000 laws",
        one_job.wall / run.wall,
        1.8,
    );
    at_most("`cargo test` over plain tests", tested.cpu / plain.cpu, 2.0);
    at_most("`cargo racelaw` over plain tests", run.cpu / plain.cpu, 2.0);
    at_most("The same in release", release.cpu / plain_release.cpu, 2.0);
    // The matrix runs each law once with no mutant and once with one.
    at_most(
        "The matrix over two runs of its laws",
        matrix.cpu / (2.0 * run.cpu),
        1.5,
    );
    at_most(
        "The page of 1,000 laws over a blank one",
        page.wall / blank.wall,
        3.0,
    );
    Ok(())
}

impl Projects {
    fn build(shell: &Shell) -> Result<Self> {
        let root = shell.current_dir();
        once(cmd!(shell, "cargo build --release --package cargo-racelaw"));
        let projects = Self {
            shells: SIZES.map(|_| shell.clone()),
            racelaw: root.join("target/release/cargo-racelaw"),
            growth: Vec::new(),
        };
        for (shell, size) in projects.shells.iter().zip(SIZES) {
            shell.change_dir(shell.create_dir(format!("target/bench/shop{size}"))?);
            shell.set_var("CARGO_BUILD_BUILD_DIR", root.join("target/bench/build"));
            shop::write(shell, &root, size)?;
            for line in [
                "cargo test --no-run --test plain --test laws",
                "cargo test --no-run --test plain --test laws --release",
                "racelaw mutants R1",
            ] {
                once(projects.command(shell, line));
            }
        }
        Ok(projects)
    }

    fn command<'a>(&self, shell: &'a Shell, line: &str) -> Cmd<'a> {
        let (program, arguments) = line.split_once(' ').expect("it has arguments");
        let command = match program {
            "racelaw" => shell.cmd(&self.racelaw),
            other => shell.cmd(other),
        };
        command.args(arguments.split_whitespace())
    }

    /// Prints a row, and returns the costs at both sizes.
    fn show(&self, name: &str, line: &str) -> Result<[Cost; 2]> {
        let [usual, large] = self
            .shells
            .each_ref()
            .map(|shell| best(|| Ok(self.command(shell, line))));
        let (usual, large) = (usual?, large?);
        let cell = |cost: Cost| format!("{}, {} MiB", span(cost.wall), figure(cost.mib));
        row(&[
            name,
            &cell(usual),
            &cell(large),
            &span(large.cpu),
            &times(large.cpu / usual.cpu),
        ]);
        Ok([usual, large])
    }

    fn floor(&self, name: &str, line: &str) -> Result<Cost> {
        Ok(self.show(name, line)?[1])
    }

    fn judged(&mut self, name: &str, line: &str) -> Result<Cost> {
        let [usual, large] = self.show(name, line)?;
        self.growth
            .push((large.cpu / usual.cpu, large.mib / usual.mib));
        Ok(large)
    }
}
