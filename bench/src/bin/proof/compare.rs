//! Time to a proof, beside one peer.
//!
//! Invariant: both searches run to their end, and both times include start-up.

use bench::measure::{geometric_mean, mean_seconds};
use bench::table::{at_least, heading, row, span, times, whole};
use racelaw::{Explorer, Strategy, Verdict};

#[path = "."]
mod on_racelaw {
    use racelaw::sync::{Mutex, MutexGuard, atomic::AtomicUsize};
    use racelaw::thread;

    #[allow(clippy::duplicate_mod)]
    pub mod programs;

    fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
        mutex.lock().unwrap()
    }
}

/// `prove` gives the number of runs that the peer made.
pub fn compare(peer: &str, target: f64, programs: &[(&str, fn())], prove: fn(fn()) -> u64) {
    heading(
        &format!("Time to a proof, beside {peer}"),
        &[
            "Program",
            &format!("{peer} runs"),
            "Time",
            "racelaw runs",
            "Time",
            "Ratio",
        ],
    );
    let mut ratios = Vec::new();
    for (&(name, theirs), &(_, ours)) in programs.iter().zip(on_racelaw::programs::ALL) {
        let (peer_runs, peer_seconds) = mean_seconds(|| prove(theirs));
        let (outcome, seconds) =
            mean_seconds(|| Explorer::new().strategy(Strategy::Exhaustive).run(ours));
        assert_eq!(outcome.verdict(), Verdict::Proved, "{outcome}");
        let ratio = peer_seconds / seconds;
        row(&[
            name,
            &whole(peer_runs),
            &span(peer_seconds),
            &whole(outcome.schedules()),
            &span(seconds),
            &times(ratio),
        ]);
        ratios.push(ratio);
    }
    at_least("Geometric mean", geometric_mean(&ratios), target);
}
