//! Clocks.
//!
//! Invariant: a cost is the CPU time of the whole process, so other load on the machine barely moves it.

use std::time::Duration;

use cpu_time::ProcessTime;

/// A batch this long outweighs its own start-up.
const BATCH: Duration = Duration::from_millis(100);
const ROUNDS: usize = 3;

/// What `work` returns, and the CPU seconds that it took.
pub fn cpu_seconds<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = ProcessTime::now();
    let result = work();
    (result, start.elapsed().as_secs_f64())
}

/// Repetitions a CPU second, in the best of three batches. `repeat(n)` must do its work `n` times.
pub fn per_second(mut repeat: impl FnMut(u64)) -> f64 {
    let batch = BATCH.as_secs_f64();
    let mut count = 1;
    let mut best = loop {
        let ((), seconds) = cpu_seconds(|| repeat(count));
        if seconds >= batch {
            break seconds;
        }
        count = (count as f64 * (1.2 * batch / seconds).min(20.0)).ceil() as u64;
    };
    for _ in 1..ROUNDS {
        best = best.min(cpu_seconds(|| repeat(count)).1);
    }
    count as f64 / best
}

/// The mean that suits ratios: doubling any one of them moves it equally.
pub fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}
