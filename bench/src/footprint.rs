//! Peak memory.
//!
//! Invariant: each figure comes from a process that did nothing else, since a peak never falls.

use std::process::{Command, Stdio};
use std::{env, fs};

const CASE: &str = "BENCH_FOOTPRINT_CASE";

/// The most MiB that were resident at once in a process that ran `case`.
///
/// That process is this program again, which must call [`serve`] first of all.
pub fn peak_mib(case: usize) -> f64 {
    let mut child = Command::new(env::current_exe().expect("this program has a path"));
    let output = child
        .env(CASE, case.to_string())
        .stderr(Stdio::inherit())
        .output()
        .expect("this program starts again");
    assert!(
        output.status.success(),
        "case {case} ended with {}",
        output.status
    );
    let kib: f64 = String::from_utf8_lossy(&output.stdout)
        .trim()
        .parse()
        .expect("the child prints KiB");
    kib / 1024.0
}

/// In a process that [`peak_mib`] started, runs its case and exits. Elsewhere it does nothing.
pub fn serve(run: impl FnOnce(usize)) {
    let Ok(case) = env::var(CASE) else { return };
    run(case.parse().expect("a case is a number"));
    let status = fs::read_to_string("/proc/self/status").expect("memory is measured on Linux");
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    println!("{}", peak.expect("Linux reports the peak"));
    std::process::exit(0);
}
