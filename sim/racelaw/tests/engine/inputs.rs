use proptest::collection::vec;
use proptest::prelude::*;
use racelaw::inputs::WithInputs;
use racelaw::{Explorer, Replay, Token, Verdict};

use crate::linear::{Call, loses_updates, race, sound};

fn scripts() -> impl Strategy<Value = Vec<Vec<Call>>> {
    vec(
        vec(
            prop_oneof![Just(Call::Get), (1..50u32).prop_map(Call::Add)],
            0..5,
        ),
        2..4,
    )
}

fn lossy(script: Vec<Vec<Call>>) {
    race(&script, loses_updates);
}

#[test]
fn inputs_and_schedule_shrink_together_and_one_token_replays_both() {
    for seed in 0..3 {
        let outcome = Explorer::new().seed(seed).run_with(scripts(), lossy);
        let failure = outcome.failure().unwrap();
        let input = failure.message().split("the input is ").nth(1).unwrap();
        assert_eq!(
            (input.matches("Add").count(), input.matches("Get").count()),
            (2, 1),
            "{input}"
        );
        assert_eq!(input.matches("Add(1)").count(), 2, "{input}");
        assert!(failure.preemptions() <= 2, "{failure}");

        let token: Token = failure.token().to_string().parse().unwrap();
        let replay = Explorer::new()
            .seed(99)
            .replay_with(&token, scripts(), lossy);
        assert!(
            matches!(&replay, Replay::Reproduced(again) if again.to_string() == failure.to_string() && *again.token() == token),
            "{replay:?}"
        );
    }
}

#[test]
fn the_result_does_not_depend_on_the_jobs() {
    let token = |jobs| {
        Explorer::new()
            .jobs(jobs)
            .run_with(scripts(), lossy)
            .failure()
            .unwrap()
            .token()
            .clone()
    };
    assert_eq!(token(1), token(3));
}

#[test]
fn a_failure_that_is_not_shrunk_still_replays() {
    let explorer = Explorer::new().shrinks(false);
    let body = |n: u32| assert!(n < 2);
    let outcome = explorer.run_with(0..1_000_000u32, body);
    let failure = outcome.failure().unwrap();
    assert!(!failure.message().ends_with("the input is 2"), "{failure}");
    let replay = explorer.replay_with(failure.token(), 0..1_000_000u32, body);
    assert!(matches!(&replay, Replay::Reproduced(again) if again.message() == failure.message()));
}

#[test]
fn generated_inputs_are_never_a_proof() {
    let explorer = Explorer::new().schedules(400);
    assert_eq!(
        explorer.run_with(any::<bool>(), drop).verdict(),
        Verdict::Sampled
    );
    assert_eq!(
        explorer
            .run_with(scripts(), |script| race(&script, sound))
            .verdict(),
        Verdict::Sampled
    );
}

#[test]
fn a_situation_need_happen_with_only_one_input() {
    let verdict = |wanted| {
        Explorer::new()
            .run_with(0..10u8, move |n| racelaw::sometimes("it", n == wanted))
            .verdict()
    };
    assert_eq!(
        [7, 10].map(verdict),
        [Verdict::Sampled, Verdict::Inconclusive]
    );
}

#[test]
fn a_token_for_another_strategy_or_for_no_input_diverges() {
    let explorer = Explorer::new();
    let with_input = explorer
        .run_with(0..100u32, |n| assert!(n < 42))
        .failure()
        .unwrap()
        .token()
        .clone();
    let without = explorer.run(|| panic!()).failure().unwrap().token().clone();
    assert!(matches!(
        explorer.replay_with(&with_input, 0..100u32, drop),
        Replay::Passed
    ));
    assert!(matches!(
        explorer.replay_with(&with_input, 100..200u32, drop),
        Replay::Diverged(_)
    ));
    assert!(matches!(
        explorer.replay_with(&without, 0..100u32, drop),
        Replay::Diverged(_)
    ));
}

#[test]
fn a_strategy_that_rejects_everything_is_inconclusive() {
    let outcome = Explorer::new().run_with(any::<u8>().prop_filter("none", |_| false), drop);
    assert_eq!(outcome.verdict(), Verdict::Inconclusive);
}
