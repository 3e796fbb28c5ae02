//! Runs the parts of many laws on a pool of worker processes.
//!
//! Invariant: results come out in the order the laws went in, and do not depend on
//! the number of jobs. A part that did not finish is inconclusive, never a pass.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Once, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use racelaw_protocol::{
    Backend, Mode, PartInfo, PartResult, Replayed, RunPart, Supervisor, Verdict, WorkerError,
};

use crate::args::SearchArgs;
use crate::console::Console;
use crate::error::Error;
use crate::report::{Law, Part, amount};
use crate::suites::SuiteLaw;

/// The reason of a part that a signal or a deadline cut short.
pub const CUT_SHORT: &str = "the run was interrupted before this finished";

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Whether the user has asked the run to stop.
pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}

#[derive(Clone, Copy)]
pub struct Runner<'a> {
    pub search: &'a SearchArgs,
    pub seed: u64,
    pub backend: Backend,
    /// Show what laws print.
    pub echo: bool,
    /// Try each law's saved failures before searching.
    pub regressions: bool,
    /// Parts still running then are cut short.
    pub deadline: Option<Instant>,
    pub console: &'a Console,
}

enum Event {
    Progress(usize, u64),
    Finished(usize, Box<Result<Part, Error>>),
}

impl Runner<'_> {
    /// Runs every part of `laws`. `on_law` sees each law as soon as it and all before it are done.
    pub fn run(&self, laws: &[SuiteLaw], mut on_law: impl FnMut(&Law)) -> Result<Vec<Law>, Error> {
        static HANDLER: Once = Once::new();
        // Without the handler a signal still ends the run, only with no report.
        HANDLER.call_once(|| {
            drop(ctrlc::set_handler(|| {
                INTERRUPTED.store(true, Ordering::SeqCst)
            }))
        });

        let work: Vec<_> = laws
            .iter()
            .flat_map(|law| runnable(law).iter().map(move |part| (law, part)))
            .collect();
        let next = AtomicUsize::new(0);
        let (sender, events) = mpsc::channel();
        let done = thread::scope(|scope| {
            for _ in 0..self.search.jobs().min(work.len()) {
                let (sender, work, next) = (sender.clone(), &work, &next);
                scope.spawn(move || self.work(work, next, &sender));
            }
            drop(sender);
            let mut done = Vec::new();
            let (mut running, mut finished, mut taken) = (BTreeMap::new(), BTreeMap::new(), 0);
            loop {
                while let Some(law) = laws.get(done.len()) {
                    let places = taken..taken + runnable(law).len();
                    if !places.clone().all(|place| finished.contains_key(&place)) {
                        break;
                    }
                    taken = places.end;
                    let law = Law::new(law, places.filter_map(|at| finished.remove(&at)).collect());
                    on_law(&law);
                    done.push(law);
                }
                match events.recv() {
                    Ok(Event::Progress(place, runs)) => drop(running.insert(place, runs)),
                    Ok(Event::Finished(place, part)) => {
                        running.remove(&place);
                        let stop = |_: &Error| next.store(work.len(), Ordering::SeqCst);
                        finished.insert(place, part.inspect_err(stop)?);
                    }
                    Err(mpsc::RecvError) => return Ok(done),
                }
                let busy = running.iter().map(|(&place, &runs)| {
                    format!(
                        "; {} at {}",
                        work[place].0.info.id,
                        amount(runs, "schedule")
                    )
                });
                let busy: String = busy.collect();
                self.console
                    .busy(format!("{} of {} laws done{busy}", done.len(), laws.len()));
            }
        });
        self.console.rest();
        done
    }

    fn work(&self, work: &[(&SuiteLaw, &PartInfo)], next: &AtomicUsize, to: &mpsc::Sender<Event>) {
        loop {
            let place = next.fetch_add(1, Ordering::SeqCst);
            let Some(&(law, part)) = work.get(place) else {
                return;
            };
            let saved = self.regressions && self.backend == Backend::Sim;
            let regressions = saved.then(|| law.suite.regressions.schedules(&law.info.id, part));
            let mode = Mode::Search {
                regressions: regressions.unwrap_or_default(),
            };
            // The last few parts share out the cores that no other part will want.
            let jobs = (self.search.jobs() / (work.len() - place)).max(1);
            let progress = |runs| drop(to.send(Event::Progress(place, runs)));
            let result = self.part(law, part, mode, jobs, &progress);
            let _ = to.send(Event::Finished(place, Box::new(result)));
        }
    }

    /// Runs one part in a worker of its own.
    pub fn part(
        &self,
        law: &SuiteLaw,
        part: &PartInfo,
        mode: Mode,
        jobs: usize,
        on_progress: &(dyn Fn(u64) + Sync),
    ) -> Result<Part, Error> {
        let id = law.info.id.clone();
        let request = RunPart {
            id: id.clone(),
            part: part.name.clone(),
            backend: self.backend,
            seed: self.seed,
            schedules: self.search.schedules,
            timeout: self.search.timeout.map(|span| span.as_secs()),
            jobs,
            mode,
        };
        let supervisor = Supervisor {
            stop: Some(&INTERRUPTED),
            deadline: self.deadline,
            echo: self.echo,
            on_progress: Some(on_progress),
        };
        let timeout = self
            .search
            .timeout
            .unwrap_or(Duration::from_secs(part.timeout));
        let started = Instant::now();
        let ran = match interrupted() || self.deadline.is_some_and(|end| started >= end) {
            true => Err(WorkerError::Stopped),
            false => supervisor.run(law.suite.worker(&law.env), request, timeout),
        };
        let result = match ran {
            Ok(Replayed::Ran(result)) => result,
            Ok(Replayed::Diverged(reason)) => return Err(Error::Diverged { id, reason }),
            Err(WorkerError::Stopped) => PartResult::because(Verdict::Inconclusive, CUT_SHORT),
            Err(error) => return Err(error.into()),
        };
        let millis = started.elapsed().as_millis() as u64;
        Ok(Part {
            info: part.clone(),
            result,
            seed: self.seed,
            millis,
            replay: None,
        })
    }
}

fn runnable(law: &SuiteLaw) -> &[PartInfo] {
    if law.info.problem.is_some() {
        &[]
    } else {
        &law.info.parts
    }
}
