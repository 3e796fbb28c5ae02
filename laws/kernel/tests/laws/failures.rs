//! Scoring that fails, by an error or by a panic.

use std::panic::{self, AssertUnwindSafe};

use episode_kernel::{EpisodeKernel, FinalizeError};
use racelaw::seams::{Join, Runtime};
use racelaw::{Counter, Gate, expect_eq, law, sometimes};

use crate::claims::state_that_refused;
use crate::fixtures::Finalized;
use crate::probe::Probed;

/// How the probe fails. The value itself is the error, or the panic's payload.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
enum Cause {
    #[error("the probe's error")]
    Error,
    #[error("the probe's panic")]
    Panic,
}

/// A session whose first entry into the work fails. `enter` gives the entry's number.
fn failing_once<R: Runtime>(
    cause: Cause,
    enter: impl Fn() -> usize + Send + Sync + 'static,
) -> Probed<R> {
    Probed::failing_by(move || match (enter(), cause) {
        (1, Cause::Error) => Err(cause.into()),
        (1, Cause::Panic) => panic::resume_unwind(Box::new(cause)),
        _ => Ok(()),
    })
}

fn gated<R: Runtime>(cause: Cause) -> (Probed<R>, Gate<R>) {
    let scoring = Gate::<R>::holding_first("scoring");
    let inside = scoring.clone();
    (failing_once(cause, move || inside.enter()), scoring)
}

/// Finalizes. The error is the probe's cause, if it reached the caller unchanged and by its own route.
fn attempt<R: Runtime>(probed: &Probed<R>) -> Result<Finalized, Cause> {
    match panic::catch_unwind(AssertUnwindSafe(|| probed.finalize())) {
        Ok(Err(FinalizeError::Scoring(error)))
            if error.source.downcast_ref() == Some(&Cause::Error) =>
        {
            Err(Cause::Error)
        }
        Ok(finalized) => Ok(finalized),
        Err(payload) if payload.downcast_ref() == Some(&Cause::Panic) => Err(Cause::Panic),
        Err(payload) => panic::resume_unwind(payload),
    }
}

#[track_caller]
fn expect_recorded<R: Runtime>(probed: &Probed<R>) {
    let session = probed
        .kernel
        .session(&probed.session)
        .expect("a failed session is still open");
    expect_eq!(
        session.state().as_str(),
        "finalize_failed",
        "the state after the failure"
    );
    assert!(session.result().is_none(), "a failed session has a result");
    expect_eq!(
        probed.kernel.open_sessions(),
        std::slice::from_ref(&probed.session),
        "the open sessions"
    );
    expect_eq!(probed.kernel.close(&probed.session), Ok(true), "closing it");
}

fn recorded_after_a_hold<R: Runtime>(cause: Cause) {
    let (probed, scoring) = gated::<R>(cause);
    let first = probed.spawn("first", attempt);
    scoring.wait_until_held();
    let during = probed.state();
    scoring.open();

    expect_eq!(
        first.join().err(),
        Some(cause),
        "the cause that reached the caller"
    );
    expect_eq!(during, "finalizing", "the state before the failure");
    expect_recorded(&probed);
}

fn recorded_under_a_free_observer<R: Runtime>(cause: Cause) {
    let probed = failing_once::<R>(cause, || 1);
    let observer = probed.spawn("observer", |probed| [probed.state(), probed.state()]);
    let failed = attempt(&probed);
    let seen = observer.join();

    expect_eq!(
        failed.err(),
        Some(cause),
        "the cause that reached the caller"
    );
    let stages = seen.map(|state| {
        ["started", "finalizing", "finalize_failed"]
            .iter()
            .position(|stage| *stage == state)
    });
    assert!(
        stages[0].is_some() && stages.is_sorted(),
        "the observer saw {seen:?}"
    );
    sometimes(
        "the observer looks during the scoring",
        seen.contains(&"finalizing"),
    );
    expect_recorded(&probed);
}

/// A failed finalization is recorded, and its cause reaches the caller.
#[law(K23, prove)]
fn an_error_is_recorded<R: Runtime>() {
    recorded_after_a_hold::<R>(Cause::Error);
}

#[law(K23, part = "panic", prove)]
fn a_panic_is_recorded<R: Runtime>() {
    recorded_after_a_hold::<R>(Cause::Panic);
}

#[law(K23, part = "free", prove)]
fn an_error_is_recorded_under_a_free_observer<R: Runtime>() {
    recorded_under_a_free_observer::<R>(Cause::Error);
}

#[law(K23, part = "free-panic", prove)]
fn a_panic_is_recorded_under_a_free_observer<R: Runtime>() {
    recorded_under_a_free_observer::<R>(Cause::Panic);
}

fn final_after_a_hold<R: Runtime>(cause: Cause) {
    let (probed, scoring) = gated::<R>(cause);
    let first = probed.spawn("first", attempt);
    scoring.wait_until_held();
    scoring.open();
    // This retry races the failure itself, and the next comes after it.
    let racing = probed.finalize();
    expect_eq!(first.join().err(), Some(cause), "the first attempt");
    let later = probed.finalize();

    scoring.expect_entries(1);
    state_that_refused(&probed, &racing);
    expect_eq!(
        state_that_refused(&probed, &later),
        "finalize_failed",
        "the state that the retry met"
    );
    probed
        .another_session()
        .finalize()
        .expect("a new session scores");
    scoring.expect_entries(2);
}

fn final_between_free_callers<R: Runtime>(cause: Cause) {
    let scoring = Counter::<R>::new("scoring");
    let inside = scoring.clone();
    let probed = failing_once::<R>(cause, move || inside.enter());
    let other = probed.spawn("other", attempt);
    let calls = [attempt(&probed), other.join()];

    scoring.expect_entries(1);
    let ([Err(_), Ok(retry)] | [Ok(retry), Err(_)]) = calls else {
        panic!("not exactly one caller met the failure")
    };
    sometimes(
        "the retry comes after the failure",
        state_that_refused(&probed, &retry) == "finalize_failed",
    );
    probed
        .another_session()
        .finalize()
        .expect("a new session scores");
}

/// A failed finalization cannot be retried.
#[law(K24, prove)]
fn an_error_is_final<R: Runtime>() {
    final_after_a_hold::<R>(Cause::Error);
}

#[law(K24, part = "panic", prove)]
fn a_panic_is_final<R: Runtime>() {
    final_after_a_hold::<R>(Cause::Panic);
}

#[law(K24, part = "free", prove)]
fn an_error_is_final_between_free_callers<R: Runtime>() {
    final_between_free_callers::<R>(Cause::Error);
}

#[law(K24, part = "free-panic", prove)]
fn a_panic_is_final_between_free_callers<R: Runtime>() {
    final_between_free_callers::<R>(Cause::Panic);
}
