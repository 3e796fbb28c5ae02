//! The command as a user waits for it: start-up, an edit, and suites of many laws, all in the dev profile.
//!
//! Invariant: edits and generated suites go in a copy under `target/bench`, never in the checkout.

use std::time::Instant;

use bench::table::{at_least, at_most, figure, heading, row, span};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use xshell::{Cmd, Result, Shell, cmd};

const COLUMNS: &[&str] = &["Command", "Wall time", "CPU time"];

#[derive(Clone, Copy)]
struct Cost {
    wall: f64,
    cpu: f64,
}

fn main() -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    start_up(&shell)?;

    let (cli, copy) = (
        shell.current_dir().join("target/debug/cargo-racelaw"),
        "target/bench/copy/",
    );
    cmd!(shell, "git checkout-index --all --force --prefix {copy}")
        .quiet()
        .run()?;
    shell.change_dir(copy);
    let racelaw = |arguments: &str| shell.cmd(&cli).args(arguments.split(' '));
    edit_to_verdict(&shell, &racelaw)?;
    many_laws(&shell, &racelaw)
}

fn start_up(shell: &Shell) -> Result<()> {
    heading("Start-up, with nothing to build", COLUMNS);
    for (arguments, remark) in [
        ("test --quiet --no-run --package kernel-laws", ", the floor"),
        ("laws --help", ""),
        ("laws list", ""),
        ("laws K21", ""),
        ("laws K", ""),
    ] {
        show(&format!("`cargo {arguments}`{remark}"), || {
            Ok(shell.cmd("cargo").args(arguments.split(' ')))
        })?;
    }
    Ok(())
}

fn edit_to_verdict<'a>(shell: &'a Shell, racelaw: &impl Fn(&str) -> Cmd<'a>) -> Result<()> {
    const FILE: &str = "kernel/core/src/lifecycle/table.rs";
    const LINE: &str = "session.state = SessionState::Finalizing;";
    let original = shell.read_file(FILE)?;
    assert!(original.contains(LINE), "{FILE} no longer has `{LINE}`");
    let mut edits = 0;
    let mut edit = || {
        edits += 1;
        shell.write_file(
            FILE,
            original.replace(LINE, &format!("{LINE} std::hint::black_box({edits});")),
        )
    };

    heading("From editing one line of the kernel's claim", COLUMNS);
    show("`cargo test --no-run`, the floor", || {
        edit().map(|()| cmd!(shell, "cargo test --no-run --package kernel-laws"))
    })?;
    show("`cargo racelaw K21`", || edit().map(|()| racelaw("K21")))?;
    shell.write_file(FILE, &original)
}

fn many_laws<'a>(shell: &'a Shell, racelaw: &impl Fn(&str) -> Cmd<'a>) -> Result<()> {
    const MANIFEST: &str = "laws/kernel/Cargo.toml";
    heading("Suites of small laws", COLUMNS);
    let measure = |family: &str, laws: usize| -> Result<[Cost; 3]> {
        let target = format!("many_{laws}");
        let suite: String = (1..=laws).map(|number| law(family, number)).collect();
        shell.write_file(format!("laws/kernel/tests/{target}.rs"), suite + RACE)?;
        let entry = format!("\n[[test]]\nname = \"{target}\"\nharness = false\n");
        shell.write_file(MANIFEST, shell.read_file(MANIFEST)? + &entry)?;

        let run = |what: &str, arguments: String| {
            show(&format!("{laws} laws, {what}"), || Ok(racelaw(&arguments)))
        };
        Ok([
            run("one job", format!("{family} --jobs 1 --out {target}"))?,
            run("two jobs", format!("{family} --jobs 2 --out {target}"))?,
            run("rendering the reports again", format!("report {target}"))?,
        ])
    };
    let [hundred, _, hundred_reports] = measure("HUNDRED", 100)?;
    let [thousand, two_jobs, thousand_reports] = measure("THOUSAND", 1000)?;

    let page = shell.read_binary_file("many_1000/report.html")?.len();
    println!(
        "\nThe page of 1,000 laws is {} KiB.",
        figure(page as f64 / 1024.0)
    );
    at_most(
        "Ten times the laws, running",
        thousand.cpu / hundred.cpu,
        12.0,
    );
    at_most(
        "Ten times the laws, reports",
        thousand_reports.cpu / hundred_reports.cpu,
        12.0,
    );
    at_least(
        "Two jobs against one, over a suite",
        thousand.wall / two_jobs.wall,
        1.8,
    );
    Ok(())
}

fn law(family: &str, number: usize) -> String {
    format!(
        "/// Two deposits of {number} both land.\n#[racelaw::law({family}{number})]\nfn deposits_of_{number}() {{ deposits({number}) }}\n"
    )
}

const RACE: &str = "
fn deposits(amount: u32) {
    let balance = racelaw::sync::Mutex::new(0);
    racelaw::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| *balance.lock().unwrap() += amount);
        }
    });
    assert_eq!(*balance.lock().unwrap(), 2 * amount);
}
racelaw::main!();
";

/// Prints the quickest of three runs, of which the first also does any building.
fn show<'a>(name: &str, mut prepare: impl FnMut() -> Result<Cmd<'a>>) -> Result<Cost> {
    let mut best = Cost {
        wall: f64::MAX,
        cpu: f64::MAX,
    };
    for _ in 0..3 {
        let command = prepare()?.quiet().ignore_status();
        let (start, cpu_before) = (Instant::now(), children_cpu_seconds());
        let output = command.output()?;
        best.wall = best.wall.min(start.elapsed().as_secs_f64());
        best.cpu = best.cpu.min(children_cpu_seconds() - cpu_before);
        let said = [output.stdout, output.stderr].concat();
        assert!(
            output.status.success(),
            "{name} failed:\n{}",
            String::from_utf8_lossy(&said)
        );
    }
    row(&[name, &span(best.wall), &span(best.cpu)]);
    Ok(best)
}

fn children_cpu_seconds() -> f64 {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).expect("a process may read its own usage");
    (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
}
