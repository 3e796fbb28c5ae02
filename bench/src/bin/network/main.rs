//! The simulated network, clock and disk, beside turmoil's.

mod disk;
mod links;

use std::time::Duration;

use bench::measure::briefly_per_second;
use racelaw::{Explorer, Strategy};

const HOUR: Duration = Duration::from_secs(3600);

fn main() {
    links::round_trips();
    links::idleness();
    disk::operations();
}

/// The CPU seconds of one schedule of a random walk.
fn on_racelaw(body: impl Fn() + Copy + Send + Sync + 'static) -> f64 {
    1.0 / briefly_per_second(|schedules| {
        let explorer = Explorer::new()
            .strategy(Strategy::Random)
            .jobs(1)
            .seams_only(true);
        let outcome = explorer.schedules(schedules).run(body);
        assert!(outcome.failure().is_none(), "{outcome}");
        assert_eq!(outcome.schedules(), schedules, "{outcome}");
    })
}

/// The CPU seconds of one simulation, in which messages take `latency`.
fn on_turmoil(latency: Duration, tick: Duration, run: impl Fn(turmoil::Sim)) -> f64 {
    let mut builder = turmoil::Builder::new();
    builder
        .min_message_latency(latency)
        .max_message_latency(latency)
        .tick_duration(tick)
        .simulation_duration(HOUR)
        .rng_seed(0);
    1.0 / briefly_per_second(|runs| (0..runs).for_each(|_| run(builder.build())))
}
