//! Hash order, random numbers, the wall clock, and what a schedule prints.

use std::time::Duration;

use racelaw::collections::{HashMap, HashSet};
use racelaw::output::{dbg, println};
use racelaw::sync::Mutex;
use racelaw::time::{SystemTime, UNIX_EPOCH};
use racelaw::{Explorer, Replay, Verdict, thread};

use crate::bodies::*;

#[track_caller]
fn fails_and_replays(body: fn()) -> String {
    let failure = failure_of(Explorer::new().run(body));
    match Explorer::new().replay(failure.token(), body) {
        Replay::Reproduced(again) => assert_eq!(again.to_string(), failure.to_string()),
        other => panic!("{other:?}"),
    }
    failure.to_string()
}

#[test]
fn a_dependence_on_hash_order_is_found_and_replays() {
    fails_and_replays(|| {
        let order = Vec::from_iter(HashSet::from([1, 2, 3]));
        assert_ne!(order, [3, 1, 2]);
    });
}

#[test]
fn steps_taken_in_hash_order_are_deterministic() {
    let outcome = Explorer::new().run(|| {
        let locks: HashMap<_, _> = (0..3).map(|key| (key, Mutex::new(0))).collect();
        in_parallel(2, |_| {
            locks.values().for_each(|lock| *lock.lock().unwrap() += 1)
        });
        assert_eq!(*locks[&1].lock().unwrap(), 2);
    });
    assert_verdict(&outcome, Verdict::Sampled);
    assert!(outcome.reason().unwrap().contains("one draw"), "{outcome}");
}

#[cfg(feature = "rand")]
#[test]
fn a_rare_draw_is_found_and_replays() {
    use racelaw::rand::{self, RngExt};
    fails_and_replays(|| assert_ne!(rand::rng().random_range(0..20), 7));
    assert_ne!(rand::random::<u128>(), rand::random());
}

#[test]
fn the_wall_clock_starts_at_one_moment_and_follows_virtual_time() {
    racelaw::check(|| {
        let start = SystemTime::now();
        thread::sleep(Duration::from_secs(3600));
        assert_eq!(start.elapsed().unwrap().as_secs(), 3600);
        assert_eq!(
            start.duration_since(UNIX_EPOCH).unwrap().as_secs(),
            1_893_456_000
        );
    });
}

#[test]
fn only_the_failing_schedule_s_output_is_in_the_trace() {
    let text = fails_and_replays(|| {
        let way = racelaw::choose(3);
        println!("way {way}");
        assert_ne!(dbg!(way + 1), 3);
    });
    assert!(
        text.contains("prints: way 2") && text.contains("way + 1 = 3"),
        "{text}"
    );
    assert!(!text.contains("way 0"), "{text}");
}

#[cfg(feature = "tracing")]
#[test]
fn tracing_events_are_in_the_trace_even_if_formatting_them_takes_steps() {
    struct Locks(Mutex<u8>);
    impl std::fmt::Debug for Locks {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            self.0.lock().unwrap().fmt(f)
        }
    }
    let text = fails_and_replays(|| {
        tracing::warn!(size = ?Locks(Mutex::new(4)), "filling");
        lost_update();
    });
    assert!(text.contains("WARN filling size=4"), "{text}");
}
