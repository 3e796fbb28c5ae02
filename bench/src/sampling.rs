//! Sampling a correct program on racelaw and on shuttle.
//!
//! Invariant: a rate counts only schedules that really ran, to the end, and passed.

use racelaw::{Explorer, Strategy, Verdict};
use shuttle::scheduler::{RandomScheduler, Scheduler};
use shuttle::{Config, FailurePersistence, MaxSteps, Runner};

use crate::measure::{geometric_mean, mean_seconds, per_second};

use crate::table::{figure, heading, row, times};

/// A program that can be handed to one search after another.
pub trait Body: Fn() + Copy + Send + Sync + 'static {}

impl<F: Fn() + Copy + Send + Sync + 'static> Body for F {}

/// shuttle at its fastest: no vector clocks, no step limit and nothing printed.
pub fn shuttle_runner<S: Scheduler + 'static>(scheduler: S) -> Runner<S> {
    let mut config = Config::new();
    config.failure_persistence = FailurePersistence::None;
    config.max_steps = MaxSteps::None;
    config.silence_warnings = true;
    Runner::new(scheduler, config)
}

/// Runs exactly `schedules` schedules of `body` under `scheduler`.
pub fn sample_on_shuttle(scheduler: impl Scheduler + 'static, schedules: u64, body: impl Body) {
    assert_eq!(shuttle_runner(scheduler).run(body) as u64, schedules);
}

/// Runs exactly `schedules` schedules of `body` on shuttle's random walk.
pub fn walk_on_shuttle(schedules: u64, body: impl Body) {
    sample_on_shuttle(
        RandomScheduler::new_from_seed(0, schedules as usize),
        schedules,
        body,
    );
}

/// Runs exactly `schedules` schedules of `body`.
pub fn sample(explorer: Explorer, schedules: u64, body: impl Fn() + Send + Sync + 'static) {
    let outcome = explorer.schedules(schedules).run(body);
    assert_eq!(
        (outcome.verdict(), outcome.schedules()),
        (Verdict::Sampled, schedules),
        "{outcome}"
    );
}

/// racelaw's random walk on one core.
pub fn walk() -> Explorer {
    Explorer::new().strategy(Strategy::Random).jobs(1)
}

/// Schedules a second over a whole default search, its start-up and its attempt at a proof included.
/// The budget is the default one, unless a walk at `walk_rate` would need over 0.2 s for it.
pub fn default_rate(body: impl Body, walk_rate: f64) -> f64 {
    let budget = ((walk_rate * 0.2) as u64).clamp(10, Explorer::DEFAULT_SCHEDULES);
    let (outcome, seconds) = mean_seconds(|| Explorer::new().jobs(1).schedules(budget).run(body));
    assert!(
        matches!(outcome.verdict(), Verdict::Sampled | Verdict::Proved),
        "{outcome}"
    );
    outcome.schedules() as f64 / seconds
}

/// Prints a table of schedules a second, and gives the ratios of the two random walks.
pub fn compare_rates(
    title: &str,
    on_racelaw: &[(&str, impl Body)],
    on_shuttle: &[(&str, impl Body)],
) -> Vec<f64> {
    heading(
        title,
        &[
            "Program",
            "shuttle",
            "racelaw `Random`",
            "Ratio",
            "racelaw default",
            "Ratio",
        ],
    );
    let (mut walks, mut defaults) = (Vec::new(), Vec::new());
    for (&(name, ours), &(_, theirs)) in on_racelaw.iter().zip(on_shuttle) {
        let peer = per_second(|schedules| walk_on_shuttle(schedules, theirs));
        let random = per_second(|schedules| sample(walk(), schedules, ours));
        let default = default_rate(ours, random);
        row(&[
            name,
            &figure(peer),
            &figure(random),
            &times(random / peer),
            &figure(default),
            &times(default / peer),
        ]);
        walks.push(random / peer);
        defaults.push(default / peer);
    }
    let [walk, default] = [&walks, &defaults].map(|ratios| times(geometric_mean(ratios)));
    row(&["Geometric mean", "", "", &walk, "", &default]);
    walks
}
