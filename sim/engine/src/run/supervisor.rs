//! The watchdog: bodies run on worker threads, so that one which never comes back
//! costs a thread and not the run.
//!
//! Invariant: a worker is given up only inside a schedule, and is never joined.

use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::worker::Worker;
use super::{Runner, Setup, panics};
use crate::op::Move;
use crate::world::Conditions;

/// Patience is counted in these, so time spent suspended or in a debugger is not held against a task.
const TICK: Duration = Duration::from_millis(20);

/// What is left of a worker that did not come back.
#[derive(Clone, Debug)]
pub(crate) struct Stuck {
    pub overflowed: bool,
    /// The choices of its schedule, up to the step that never ended.
    pub moves: Vec<Move>,
    pub conditions: Conditions,
    pub label: u64,
}

struct Watch {
    worker: Worker,
    pulse: (u64, usize),
    still_for: Duration,
}

impl Watch {
    fn check(&mut self, setup: &Setup) -> Option<Stuck> {
        let monitor = &self.worker.monitor;
        let pulse = monitor.pulse();
        let in_schedule = pulse.0 % 2 == 1;
        self.still_for = if in_schedule && pulse == self.pulse {
            self.still_for + TICK
        } else {
            Duration::ZERO
        };
        self.pulse = pulse;
        let overflowed = monitor.overflowed.load(Acquire);
        let overdue = setup
            .watchdog
            .is_some_and(|patience| self.still_for > patience);
        (overflowed || overdue).then(|| Stuck {
            overflowed,
            moves: monitor.moves(),
            conditions: Conditions {
                entropy: monitor.entropy.load(Relaxed),
                ..setup.conditions
            },
            label: monitor.label.load(Relaxed),
        })
    }
}

/// Runs one job on a worker thread.
pub(crate) fn supervise<T: Send + 'static>(
    setup: &Setup,
    job: impl FnOnce(&mut Runner) -> T + Send + 'static,
) -> Result<T, Stuck> {
    supervise_all(setup, [job], |_| {}).remove(0)
}

/// Runs each job on a worker thread of its own. `on_stuck` hears of a lost worker at once.
pub(crate) fn supervise_all<T: Send + 'static>(
    setup: &Setup,
    jobs: impl IntoIterator<Item = impl FnOnce(&mut Runner) -> T + Send + 'static>,
    on_stuck: impl Fn(&Stuck),
) -> Vec<Result<T, Stuck>> {
    panics::install_hook();
    let (report, reports) = mpsc::channel();
    let start = move |(index, job)| {
        let (worker, report) = (Worker::hire(), report.clone());
        // Nobody listens to a worker that was given up.
        let report = move |done| drop(report.send((index, Box::new(done))));
        worker.run(setup.clone(), job, report);
        Some(Watch {
            worker,
            pulse: (0, 0),
            still_for: Duration::ZERO,
        })
    };
    let mut watches: Vec<_> = jobs.into_iter().enumerate().map(start).collect();

    let mut results: Vec<_> = watches.iter().map(|_| None).collect();
    while watches.iter().any(Option::is_some) {
        match reports.recv_timeout(TICK) {
            Ok((index, done)) => {
                if let Some(Watch { worker, .. }) = watches[index].take() {
                    if done.can_go_on {
                        worker.rest();
                    }
                    results[index] = Some(Ok(done.result));
                }
            }
            Err(RecvTimeoutError::Disconnected) => {
                panic!("a racelaw worker crashed; this is a bug in racelaw")
            }
            Err(RecvTimeoutError::Timeout) => {
                for (watch, result) in watches.iter_mut().zip(&mut results) {
                    if let Some(stuck) = watch.as_mut().and_then(|watch| watch.check(setup)) {
                        on_stuck(&stuck);
                        (*watch, *result) = (None, Some(Err(stuck)));
                    }
                }
            }
        }
    }
    results.into_iter().flatten().collect()
}
