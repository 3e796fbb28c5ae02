//! The search over inputs and schedules, and the shrinking of both.
//!
//! The input is the first choice of each schedule, so that one search spans all
//! inputs, and a declared situation need happen with only one of them.

use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::strategy::{Strategy, ValueTree};

use super::Input;
use super::recipe::{self, MAX_SHRINKS, Recipe};
use crate::{Explorer, Failure, FailureKind, Outcome, Replay, Token};

/// About how many schedules each input gets. With more, a fault that few inputs show is too often missed.
const SCHEDULES_PER_CASE: u64 = 4;
const MAX_CASES: u64 = 4096;
/// A simpler input gets this many times the schedules that the first one needed, and at least `LEAST_RETRIES`.
const RETRY_FACTOR: u64 = 4;
const LEAST_RETRIES: u64 = 64;

type Body<T> = Arc<dyn Fn(T) + Send + Sync>;

#[track_caller]
pub(super) fn run<S: Strategy<Value: Input>>(
    explorer: &Explorer,
    inputs: &S,
    body: Body<S::Value>,
) -> Outcome {
    let (seed, budget) = (explorer.seed_in_use(), explorer.sampling_budget());
    let cases = (budget / SCHEDULES_PER_CASE).clamp(1, MAX_CASES) as u16;
    let recipe = |case| Recipe {
        seed,
        case,
        drawn_among: cases,
        ..Recipe::default()
    };
    let values = (0..cases).map(|case| recipe(case).grow(inputs).map(|tree| tree.current()));
    let values: Arc<[S::Value]> = match values.collect() {
        Ok(values) => values,
        Err(reason) => return Outcome::inconclusive(reason),
    };
    let drawing = |drawn: Option<Arc<AtomicUsize>>| {
        let (values, body) = (values.clone(), body.clone());
        move || {
            let case = crate::choose(values.len());
            drawn
                .iter()
                .for_each(|drawn| drawn.store(case, Ordering::SeqCst));
            body(values[case].clone());
        }
    };
    let outcome = explorer.run(drawing(None));
    let Some(failure) = outcome.failure().cloned() else {
        return outcome.at_best_sampled(format!("its input is drawn from {cases} generated ones"));
    };
    let drawn = Arc::new(AtomicUsize::new(0));
    let _ = explorer.replay(failure.token(), drawing(Some(drawn.clone())));
    let case = drawn.load(Ordering::SeqCst);
    let first = Found {
        failure,
        input: values[case].clone(),
        recipe: recipe(case as u16),
    };
    outcome.failed_by(shrink(explorer, inputs, &body, first).into_failure())
}

struct Found<T> {
    failure: Failure,
    input: T,
    recipe: Recipe,
}

impl<T: Input> Found<T> {
    fn into_failure(self) -> Failure {
        let recipe = Recipe {
            checksum: recipe::checksum(&self.input),
            ..self.recipe
        };
        self.failure
            .with_remark(&format!("the input is {:?}", self.input))
            .with_input(recipe.to_bytes())
    }
}

fn given<T: Input>(
    body: &Body<T>,
    input: &T,
    drawn_among: u16,
) -> impl Fn() + Send + Sync + 'static {
    let (body, input) = (body.clone(), input.clone());
    move || {
        if drawn_among > 0 {
            crate::choose(drawn_among.into());
        }
        body(input.clone());
    }
}

/// Walks the input's tree. Each candidate gets a search of its own, and the last to fail has its schedule shrunk.
#[track_caller]
fn shrink<S: Strategy<Value: Input>>(
    explorer: &Explorer,
    inputs: &S,
    body: &Body<S::Value>,
    mut best: Found<S::Value>,
) -> Found<S::Value> {
    let (mut budget, shrinks) = (explorer.sampling_budget(), explorer.is_shrinking());
    let mut recipe = Recipe {
        drawn_among: 0,
        ..best.recipe.clone()
    };
    // Each try at such a failure would cost a thread, or the watchdog's whole wait.
    let is_costly = matches!(
        best.failure.kind(),
        FailureKind::Blocked | FailureKind::StackOverflow
    );
    let Some(mut tree) = recipe.grow(inputs).ok().filter(|_| shrinks && !is_costly) else {
        return best;
    };
    let first = best.failure.clone();
    let failure_like_first = |outcome: &Outcome| {
        let is_same = |failure: &&Failure| {
            failure.kind() == first.kind()
                && (first.kind() != FailureKind::Panic || failure.location() == first.location())
        };
        outcome.failure().filter(is_same).cloned()
    };
    // A tree often comes back to an input that it has offered before.
    let mut tried = BTreeMap::new();
    let mut finder = None;
    loop {
        let input = tree.current();
        let fails = match tried.entry(format!("{input:?}")) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let search = explorer.clone().schedules(budget);
                let outcome = search.clone().shrinks(false).run(given(body, &input, 0));
                if recipe.moves.is_empty() {
                    budget = budget.min((outcome.schedules() * RETRY_FACTOR).max(LEAST_RETRIES));
                }
                let failure = failure_like_first(&outcome);
                let fails = *new.insert(failure.is_some());
                if let Some(failure) = failure {
                    best = Found {
                        failure,
                        input,
                        recipe: recipe.clone(),
                    };
                    finder = Some(search);
                }
                fails
            }
        };
        let Some(finder) = &finder else { return best };
        if recipe.moves.len() == MAX_SHRINKS || !recipe::step(&mut tree, fails) {
            let shrunk = failure_like_first(&finder.run(given(body, &best.input, 0)));
            return Found {
                failure: shrunk.unwrap_or(best.failure),
                ..best
            };
        }
        recipe.moves.push(fails);
    }
}

#[track_caller]
pub(super) fn replay<S: Strategy<Value: Input>>(
    explorer: &Explorer,
    token: &Token,
    inputs: &S,
    body: Body<S::Value>,
) -> Replay {
    let Some(recipe) = Recipe::from_bytes(token.input()) else {
        return Replay::diverged_at_once(
            "the body takes a generated input, and the token names none".to_owned(),
        );
    };
    let input = match recipe.grow(inputs).map(|tree| tree.current()) {
        Ok(input) if recipe::checksum(&input) == recipe.checksum => input,
        Ok(other) => {
            return Replay::diverged_at_once(format!(
                "the strategy has changed: for this token it now gives {other:?}"
            ));
        }
        Err(reason) => return Replay::diverged_at_once(reason),
    };
    match explorer.replay(token, given(&body, &input, recipe.drawn_among)) {
        Replay::Reproduced(failure) => Replay::Reproduced(
            Found {
                failure,
                input,
                recipe,
            }
            .into_failure(),
        ),
        other => other,
    }
}
