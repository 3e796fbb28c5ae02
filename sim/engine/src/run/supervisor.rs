//! The watchdog: bodies run on worker threads, so that one which never comes back
//! costs a thread and not the run.
//!
//! Invariant: a worker is given up only inside a schedule, and is never joined.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::monitor::{Monitor, Move};
use super::{Runner, Setup, panics, signals};
use crate::world::Conditions;

/// Patience is counted in these, so time spent suspended or in a debugger is not held against a task.
const TICK: Duration = Duration::from_millis(20);

pub(crate) type Job<T> = Box<dyn FnOnce(&mut Runner) -> T + Send>;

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
    monitor: Arc<Monitor>,
    pulse: (u64, usize),
    still_for: Duration,
}

impl Watch {
    fn check(&mut self, setup: &Setup) -> Option<Stuck> {
        let pulse = self.monitor.pulse();
        let in_schedule = pulse.0 % 2 == 1;
        self.still_for = if in_schedule && pulse == self.pulse {
            self.still_for + TICK
        } else {
            Duration::ZERO
        };
        self.pulse = pulse;
        let overflowed = self.monitor.overflowed.load(Acquire);
        (overflowed
            || setup
                .watchdog
                .is_some_and(|patience| self.still_for > patience))
        .then(|| Stuck {
            overflowed,
            moves: self.monitor.moves(),
            conditions: Conditions {
                entropy: self.monitor.entropy.load(Relaxed),
                ..setup.conditions
            },
            label: self.monitor.label.load(Relaxed),
        })
    }
}

/// Runs one job on a worker thread.
pub(crate) fn supervise<T: Send + 'static>(
    setup: &Setup,
    job: impl FnOnce(&mut Runner) -> T + Send + 'static,
) -> Result<T, Stuck> {
    supervise_all(setup, vec![Box::new(job)], |_| {}).remove(0)
}

/// Runs each job on a worker thread of its own. `on_stuck` hears of a lost worker at once.
pub(crate) fn supervise_all<T: Send + 'static>(
    setup: &Setup,
    jobs: Vec<Job<T>>,
    on_stuck: impl Fn(&Stuck),
) -> Vec<Result<T, Stuck>> {
    panics::install_hook();
    let (report, reports) = mpsc::channel();
    let mut watches = Vec::new();
    for (index, job) in jobs.into_iter().enumerate() {
        let monitor = Arc::new(Monitor::default());
        watches.push(Watch {
            monitor: monitor.clone(),
            pulse: (0, 0),
            still_for: Duration::ZERO,
        });
        let (setup, report) = (setup.clone(), report.clone());
        let work = move || {
            crate::ops::mark_worker();
            #[cfg(feature = "tracing")]
            let _events = crate::ops::events::capture();
            let mut runner = Runner::new(setup, monitor.clone());
            let result = signals::catching_overflow(&monitor.overflowed, || job(&mut runner));
            drop(runner);
            // Nobody listens to a worker that was given up.
            let _ = report.send((index, result));
        };
        thread::Builder::new()
            .name("racelaw".into())
            .spawn(work)
            .expect("the operating system refused a thread");
    }
    drop(report);

    let mut results: Vec<_> = watches.iter().map(|_| None).collect();
    while results.iter().any(Option::is_none) {
        match reports.recv_timeout(TICK) {
            Ok((index, result)) => drop(results[index].get_or_insert(Ok(result))),
            Err(RecvTimeoutError::Disconnected) => {
                panic!("a racelaw worker crashed; this is a bug in racelaw")
            }
            Err(RecvTimeoutError::Timeout) => {
                for (watch, result) in watches
                    .iter_mut()
                    .zip(&mut results)
                    .filter(|(_, result)| result.is_none())
                {
                    *result = watch.check(setup).inspect(&on_stuck).map(Err);
                }
            }
        }
    }
    results.into_iter().flatten().collect()
}
