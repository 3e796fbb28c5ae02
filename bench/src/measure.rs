//! Clocks.
//!
//! Invariant: a cost is the CPU time of the whole process, so other load on the machine barely moves it.

use cpu_time::ProcessTime;

/// The CPU seconds that one batch lasts at least.
const BATCH: f64 = 0.1;
const ROUNDS: usize = 3;

/// What `work` returns, and the CPU seconds that it took.
pub fn cpu_seconds<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = ProcessTime::now();
    let result = work();
    (result, start.elapsed().as_secs_f64())
}

/// Repetitions a CPU second, in the best of three batches. `repeat(n)` must do its work `n` times.
/// The cost of a batch of one is taken off, so that start-up does not count.
pub fn per_second(repeat: impl FnMut(u64)) -> f64 {
    rate_over(BATCH, repeat)
}

/// As [`per_second`], in batches a quarter as long, for a table of many rows.
pub fn briefly_per_second(repeat: impl FnMut(u64)) -> f64 {
    rate_over(BATCH / 4.0, repeat)
}

fn rate_over(batch: f64, mut repeat: impl FnMut(u64)) -> f64 {
    let mut time = |count| cpu_seconds(|| repeat(count)).1;
    let first = time(1).min(time(1));
    let mut more = 1;
    let mut best = loop {
        let seconds = (time(1 + more) - first).max(0.0);
        if seconds >= batch {
            break seconds;
        }
        more = (more as f64 * (1.2 * batch / seconds).min(10.0)).ceil() as u64;
    };
    for _ in 1..ROUNDS {
        best = best.min(time(1 + more) - first);
    }
    more as f64 / best
}

/// What `work` returns, and its mean CPU seconds, start-up included. Short work is repeated to fill a batch.
pub fn mean_seconds<T>(mut work: impl FnMut() -> T) -> (T, f64) {
    let (mut calls, mut total) = (0.0, 0.0);
    loop {
        let (result, seconds) = cpu_seconds(&mut work);
        (calls, total) = (calls + 1.0, total + seconds);
        if total >= BATCH {
            return (result, total / calls);
        }
    }
}

/// The mean that suits ratios: doubling any one of them moves it equally.
pub fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}
