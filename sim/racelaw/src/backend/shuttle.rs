//! Laws on shuttle's uniform random walk.

use ::shuttle::scheduler::UrwRandomScheduler;
use ::shuttle::{Config, FailurePersistence, Runner, thread};
use racelaw_protocol::{Failure, PartResult};
use racelaw_seams::Spawn;

use super::peer::{self, Peer};
use super::{Shuttle, conclude};

peer::seams_over!(Shuttle, shuttle);

impl Spawn for Shuttle {
    type Handle<T: Send + 'static> = PeerHandle<T>;

    fn spawn_named<T: Send + 'static>(
        name: &'static str,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> PeerHandle<T> {
        let builder = thread::Builder::new().name(name.to_owned());
        PeerHandle(
            builder
                .spawn(|| peer::guarded(work))
                .expect("shuttle starts any thread"),
        )
    }
}

impl Peer for Shuttle {
    const METHOD: &str = "shuttle's random walk";

    fn explore(body: fn(), seed: u64, schedules: usize) {
        let mut config = Config::new();
        config.failure_persistence = FailurePersistence::None;
        let scheduler = UrwRandomScheduler::new_from_seed(seed, schedules);
        Runner::new(scheduler, config).run(move || peer::run(body));
    }

    fn inspect_panic(message: &str, _place: &str) {
        if message.starts_with("deadlock! ") {
            conclude(PartResult::failed(Failure::unscheduled(
                "deadlock",
                message.into(),
                None,
            )));
        }
    }
}
