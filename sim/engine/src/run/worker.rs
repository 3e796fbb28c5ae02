//! Worker threads, which outlive their jobs so that the next search starts at once.
//!
//! Invariant: a worker serves only the thread that started it, and ends with it. A test
//! harness tells whose output is whose by which thread started which.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use super::monitor::Monitor;
use super::runner::Gear;
use super::{Runner, Setup, signals, strays};

/// A worker that has had no job for this long gives back its stacks and tables.
const KEEPS_GEAR_FOR: Duration = Duration::from_secs(1);

/// Runs on the worker, with the gear that the last errand left. It gives the gear for the next.
type Errand = Box<dyn FnOnce(Gear) -> Option<Gear> + Send>;

thread_local! {
    static IDLE: RefCell<Vec<Worker>> = const { RefCell::new(Vec::new()) };
}

pub(super) struct Worker {
    pub monitor: Arc<Monitor>,
    errands: Sender<Errand>,
}

/// What a worker says when its job is done.
pub(super) struct Done<T> {
    pub result: T,
    /// A thread on which a task was leaked may hold that task's real locks, and takes no more jobs.
    pub can_go_on: bool,
}

impl Worker {
    /// One of the calling thread's idle workers, or a new one.
    pub fn hire() -> Self {
        let idle = IDLE.try_with(|idle| idle.borrow_mut().pop());
        idle.ok().flatten().unwrap_or_else(Self::start)
    }

    /// Keeps this worker for the calling thread's next job.
    pub fn rest(self) {
        // A thread that is ending keeps no workers.
        let _ = IDLE.try_with(|idle| idle.borrow_mut().push(self));
    }

    fn start() -> Self {
        let (errands, inbox) = mpsc::channel();
        let monitor = Arc::new(Monitor::default());
        let theirs = monitor.clone();
        thread::Builder::new()
            .name("racelaw".into())
            .spawn(move || serve(&inbox, &theirs))
            .expect("the operating system refused a thread");
        Self { monitor, errands }
    }

    /// Starts `job`. By the time that `report` is called, the worker has let go of the body.
    pub fn run<T>(
        &self,
        setup: Setup,
        job: impl FnOnce(&mut Runner) -> T + Send + 'static,
        report: impl FnOnce(Done<T>) + Send + 'static,
    ) {
        let errand = move |gear| {
            let mut runner = Runner::new(setup, gear);
            let result = job(&mut runner);
            let gear = runner.into_gear();
            let can_go_on = gear.is_some();
            report(Done { result, can_go_on });
            gear
        };
        self.errands
            .send(Box::new(errand))
            .expect("a worker waits for its next job");
    }
}

fn serve(inbox: &Receiver<Errand>, monitor: &Arc<Monitor>) -> Option<()> {
    strays::mark_worker();
    #[cfg(feature = "tracing")]
    let _events = super::events::capture();
    signals::catching_overflow(&monitor.overflowed, || {
        loop {
            let mut gear = inbox.recv().ok()?(Gear::new(monitor.clone()))?;
            while let Ok(errand) = inbox.recv_timeout(KEEPS_GEAR_FOR) {
                gear = errand(gear)?;
            }
        }
    })
}
