//! Schedules a second, beside shuttle's random walk. The sections `rate` and `dev` differ only in profile.

mod finalize;

use bench::measure::geometric_mean;
use bench::programs::{Program, SizedProgram, on_racelaw, on_shuttle};
use bench::sampling::{Body, compare_rates};
use bench::table::at_least;
use racelaw::seams::Runtime;
use racelaw::{__suite::Shuttle, Sim};

const DEV: bool = cfg!(debug_assertions);

fn main() {
    let (ours, theirs) = (
        [on_racelaw::fresh::THREADED, on_racelaw::fresh::ASYNCHRONOUS].concat(),
        [on_shuttle::fresh::THREADED, on_shuttle::fresh::ASYNCHRONOUS].concat(),
    );
    let ratios = [
        compare(
            "Threads",
            5.0,
            &with_kernel::<Sim>(on_racelaw::threaded::USUAL),
            &with_kernel::<Shuttle>(on_shuttle::threaded::USUAL),
        ),
        compare(
            "A thousand tasks",
            15.0,
            on_racelaw::threaded::CROWDED,
            on_shuttle::threaded::CROWDED,
        ),
        compare(
            "Async tasks",
            5.0,
            on_racelaw::asynchronous::ALL,
            on_shuttle::asynchronous::ALL,
        ),
        compare(
            "Untuned programs",
            5.0,
            &sized(&ours, 1),
            &sized(&theirs, 1),
        ),
        compare(
            "The same at ten times the size",
            5.0,
            &sized(&ours, 10),
            &sized(&theirs, 10),
        ),
    ];
    if !DEV {
        at_least(
            "The worst program",
            ratios.concat().into_iter().fold(f64::MAX, f64::min),
            3.0,
        );
    }
}

fn with_kernel<R: Runtime>(programs: &[Program]) -> Vec<Program> {
    [
        programs,
        &[("the kernel's finalize race, 3 tasks", finalize::race::<R>)],
    ]
    .concat()
}

fn sized(programs: &[SizedProgram], size: usize) -> Vec<(&str, impl Body)> {
    let fix = |&(name, body): &SizedProgram| (name, move || body(size));
    programs.iter().map(fix).collect()
}

fn compare(
    what: &str,
    release_target: f64,
    ours: &[(&str, impl Body)],
    theirs: &[(&str, impl Body)],
) -> Vec<f64> {
    let (profile, target) = if DEV {
        ("unoptimised", 3.0)
    } else {
        ("release", release_target)
    };
    let ratios = compare_rates(
        &format!("{what}: schedules a second, {profile}"),
        ours,
        theirs,
    );
    at_least("`Random` against shuttle", geometric_mean(&ratios), target);
    ratios
}
