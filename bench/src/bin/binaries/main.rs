//! The `episode` and `plane` commands as a user waits for them, in release and in the dev profile.

mod episode;
mod job;
mod plane;

use std::process::Command;

use bench::table::{at_most, heading};
use job::Ratios;

fn main() {
    for profile in ["release", "dev"] {
        let mut cargo = Command::new("cargo");
        cargo.args([
            "build",
            "-q",
            "-p",
            "episode",
            "-p",
            "plane-client",
            "--profile",
            profile,
        ]);
        assert!(cargo.status().expect("cargo runs").success());
    }
    heading(
        "`episode` and `plane`",
        &[
            "Command", "Floor", "Release", "Ratio", "CPU", "Peak MiB", "Dev", "Ratio",
        ],
    );
    let all = [episode::compare(), vec![plane::compare()]].concat();
    let worst = |ratio: fn(&Ratios) -> f64| all.iter().map(ratio).fold(0.0, f64::max);
    at_most(
        "Release over the floor, at worst",
        worst(|job| job.release),
        3.0,
    );
    at_most("Dev over the floor, at worst", worst(|job| job.dev), 10.0);
    at_most(
        "CPU at ten times the size, at worst",
        worst(|job| job.time_growth),
        12.0,
    );
    at_most(
        "Memory at ten times the size, at worst",
        worst(|job| job.memory_growth),
        12.0,
    );
}
