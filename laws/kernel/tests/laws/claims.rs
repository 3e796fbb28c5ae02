//! Callers that race for one session.
//!
//! Each law forces its race with a gate, and then lets the same calls run free.
//! The work is counted before any reply is looked at, since right replies can
//! hide work done twice.

use std::sync::Arc;

use episode_kernel::{EpisodeKernel, Json};
use racelaw::seams::{Join, Runtime};
use racelaw::{Rendezvous, expect_eq, law, sometimes};

use crate::fixtures::{Finalized, refusal, source};
use crate::probe::Probed;

/// Requires one of two calls to have won, and the session to hold its episode. Returns the other.
#[track_caller]
fn loser_of<R: Runtime>(probed: &Probed<R>, calls: [Finalized; 2]) -> Finalized {
    expect_eq!(
        calls.iter().flatten().count(),
        1,
        "the calls that got an episode"
    );
    let ([Ok(won), lost] | [lost, Ok(won)]) = calls else {
        unreachable!("one call won")
    };
    let session = probed.kernel.session(&probed.session).unwrap();
    assert!(
        session
            .result()
            .is_some_and(|stored| Arc::ptr_eq(stored, &won)),
        "the stored run is not the winner's"
    );
    lost
}

/// The state that a refusal of a second finalize reports.
#[track_caller]
pub fn state_that_refused<'a, R: Runtime>(probed: &Probed<R>, second: &'a Finalized) -> &'a str {
    let refusal = refusal(second);
    expect_eq!(
        refusal.code(),
        "KERNEL_SESSION_STATE",
        "the refusal of the second finalize"
    );
    expect_eq!(
        refusal.detail()["session_id"],
        Json::from(&*probed.session),
        "the session that it names"
    );
    refusal.detail()["state"]
        .as_str()
        .expect("it names a state")
}

/// Of two simultaneous finalizations exactly one claims.
#[law(K19, prove)]
fn one_of_two_finalizations_claims<R: Runtime>() {
    let (probed, scoring) = Probed::<R>::gated();
    let caller = {
        let (start, scoring) = (Rendezvous::<R>::new("start", 2), scoring.clone());
        move |probed: &Probed<R>| {
            start.meet();
            let finalized = probed.finalize();
            // The winner is held until the other caller has returned.
            scoring.open();
            finalized
        }
    };
    let other = probed.spawn("other", caller.clone());
    let calls = [caller(&probed), other.join()];

    scoring.expect_entries(1);
    expect_eq!(
        state_that_refused(&probed, &loser_of(&probed, calls)),
        "finalizing",
        "the state that the loser met"
    );
}

#[law(K19, part = "free", prove)]
fn one_of_two_free_finalizations_claims<R: Runtime>() {
    let (probed, scoring) = Probed::<R>::counted();
    let other = probed.spawn("other", Probed::finalize);
    let calls = [probed.finalize(), other.join()];

    scoring.expect_entries(1);
    state_that_refused(&probed, &loser_of(&probed, calls));
}

#[law(K19, part = "source", once)]
fn the_claim_locks_once() {
    source()
        .inside("Table::claim")
        .unwrap()
        .locks("sessions")
        .unwrap()
        .assert_count(1);
}

/// The loser is refused by name, at once.
#[law(K20, prove)]
fn a_finalize_during_scoring_is_refused_without_waiting<R: Runtime>() {
    let (probed, scoring) = Probed::<R>::gated();
    let first = probed.spawn("first", Probed::finalize);
    scoring.wait_until_held();

    let second = probed.finalize();
    scoring.open();
    first.join().expect("the first succeeds");
    expect_eq!(
        state_that_refused(&probed, &second),
        "finalizing",
        "the state that the loser met"
    );
}

#[law(K20, part = "free", prove)]
fn a_free_loser_is_refused_by_name<R: Runtime>() {
    let probed = Probed::<R>::doing(|| ());
    let other = probed.spawn("other", Probed::finalize);
    let lost = loser_of(&probed, [probed.finalize(), other.join()]);

    let state = state_that_refused(&probed, &lost);
    assert!(
        matches!(state, "finalizing" | "finalized"),
        "the loser met the state {state}"
    );
    sometimes(
        "the loser arrives during the scoring",
        state == "finalizing",
    );
}

/// The work runs at most once per session.
#[law(K21, prove)]
fn asking_again_never_scores_again<R: Runtime>() {
    let (probed, scoring) = Probed::<R>::gated();
    let first = probed.spawn("first", Probed::finalize);
    scoring.wait_until_held();

    let mid_flight = probed.finalize();
    scoring.expect_entries(1);
    scoring.open();
    first.join().expect("the first succeeds");
    let after_success = probed.finalize();
    expect_eq!(probed.kernel.close(&probed.session), Ok(true), "closing it");
    let after_close = probed.finalize();

    scoring.expect_entries(1);
    let codes = [mid_flight, after_success, after_close].map(|again| refusal(&again).code());
    expect_eq!(
        codes,
        [
            "KERNEL_SESSION_STATE",
            "KERNEL_SESSION_STATE",
            "KERNEL_SESSION_UNKNOWN"
        ],
        "the refusals"
    );
}

#[law(K21, part = "free", prove)]
fn three_free_callers_score_once<R: Runtime>() {
    let (probed, scoring) = Probed::<R>::counted();
    let others = ["second", "third"].map(|name| probed.spawn(name, Probed::finalize));
    let first = probed.finalize();
    let [second, third] = others.map(Join::join);

    scoring.expect_entries(1);
    expect_eq!(
        [first, second, third].iter().flatten().count(),
        1,
        "the calls that got an episode"
    );
}

/// A finalizing session cannot be closed.
#[law(K22, prove)]
fn a_close_during_scoring_is_refused_without_waiting<R: Runtime>() {
    let (probed, scoring) = Probed::<R>::gated();
    let Probed { kernel, session } = &probed;
    let first = probed.spawn("first", Probed::finalize);
    scoring.wait_until_held();

    let (during, listed) = (kernel.close(session), kernel.open_sessions());
    scoring.open();
    first.join().expect("the scoring is undisturbed");

    let refusal = during.expect_err("a close during the scoring is refused");
    expect_eq!(refusal.code(), "KERNEL_SESSION_BUSY", "the refusal");
    expect_eq!(
        refusal.detail().canonical(),
        format!(r#"{{"session_id":"{session}","state":"finalizing"}}"#),
        "its detail"
    );
    expect_eq!(
        listed,
        std::slice::from_ref(session),
        "the open sessions after it"
    );
    expect_eq!(
        [kernel.close(session), kernel.close(session)],
        [Ok(true), Ok(false)],
        "two closes after the scoring"
    );
}

#[law(K22, part = "free", prove)]
fn no_scoring_outlives_a_free_close<R: Runtime>() {
    let (probed, scoring) = Probed::<R>::counted();
    let finalizer = probed.spawn("finalizer", Probed::finalize);

    let closed = probed
        .kernel
        .close(&probed.session)
        .map_err(|refusal| refusal.code());
    let entries_at_close = scoring.entries();
    let finalized = finalizer.join();

    sometimes("the close arrives during the scoring", closed.is_err());
    if closed.is_ok() {
        expect_eq!(
            scoring.entries(),
            entries_at_close,
            "entries into the scoring work, since the close succeeded"
        );
        expect_eq!(
            (closed, probed.kernel.open_sessions()),
            (Ok(true), vec![]),
            "the close, and the sessions after it"
        );
        expect_eq!(
            finalized.is_ok(),
            entries_at_close == 1,
            "whether finalize gave an episode"
        );
    } else {
        expect_eq!(
            (closed, probed.state()),
            (Err("KERNEL_SESSION_BUSY"), "finalized"),
            "the close, and the state after it"
        );
    }
}
