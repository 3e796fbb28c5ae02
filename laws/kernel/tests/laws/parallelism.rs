//! The other direction: curing a race must not make sessions wait for one another.

use std::sync::{Arc, OnceLock, Weak};

use episode_kernel::{ResidencyKernel, SessionId, SessionState};
use racelaw::seams::{Join, Runtime};
use racelaw::{Counter, Rendezvous, expect_eq, law, sometimes};

use crate::fixtures::{Finalized, answer, episode, only_task, source};
use crate::probe::Probed;

/// A whole episode in a new session of the same kernel.
fn another_episode<R: Runtime>(probed: &Probed<R>) -> Option<f64> {
    episode(&*probed.kernel, &only_task(&*probed.kernel), answer())
        .receipt
        .reward()
}

/// A session whose scoring work is handed the kernel that it runs in.
fn reentering<R: Runtime>(work: impl Fn(&ResidencyKernel<R>) + Send + Sync + 'static) -> Probed<R> {
    // It is set before any thread starts, so it is no state that tasks race on.
    let own: Arc<OnceLock<Weak<ResidencyKernel<R>>>> = Arc::default();
    let inside = own.clone();
    let probed = Probed::doing(move || {
        work(
            &inside
                .get()
                .and_then(Weak::upgrade)
                .expect("the kernel is alive"),
        )
    });
    own.get_or_init(|| Arc::downgrade(&probed.kernel));
    probed
}

/// Finalizes this session and a second one at once.
fn side_by_side<R: Runtime>(probed: &Probed<R>) -> [Finalized; 2] {
    let other = probed.another_session().spawn("other", Probed::finalize);
    [probed.finalize(), other.join()]
}

#[track_caller]
fn expect_equal_receipts(calls: [Finalized; 2]) {
    let [one, other] = calls.map(|call| call.expect("each session is scored"));
    expect_eq!(
        one.receipt.episode_id(),
        other.receipt.episode_id(),
        "the two episodes"
    );
}

/// No lock spans a session's life.
#[law(K16, prove)]
fn an_open_session_holds_up_no_other<R: Runtime>() {
    let probed = Probed::<R>::doing(|| ());
    expect_eq!(
        probed.kernel.try_session_count(),
        Some(1),
        "a look at the table that does not wait"
    );
    expect_eq!(
        probed.spawn("other", another_episode).join(),
        Some(1.0),
        "the reward of another thread's episode"
    );
    expect_eq!(probed.state(), "started", "the first session");
}

#[law(K16, part = "source", once)]
fn only_the_table_locks_and_never_across_slow_work() {
    let source = source();
    let lockers = [
        "list",
        "try_count",
        "lookup",
        "register",
        "claim",
        "release",
        "close",
    ];
    source
        .locks("sessions")
        .unwrap()
        .assert_only_in(lockers.map(|name| format!("Table::{name}")))
        .assert_count(7);
    for slow in ["admit", "score", "run_agent"] {
        source.held_across("sessions", slow).unwrap().assert_none();
    }
}

/// Different sessions finalize concurrently.
#[law(K25, prove)]
fn two_sessions_meet_inside_the_scoring_work<R: Runtime>() {
    let scoring = Rendezvous::<R>::new("scoring", 2);
    let inside = scoring.clone();
    let calls = side_by_side(&Probed::<R>::doing(move || inside.meet()));

    scoring.expect_entries(2);
    expect_equal_receipts(calls);
}

#[law(K25, part = "free", prove)]
fn two_free_sessions_overlap_and_each_score_once<R: Runtime>() {
    let scoring = Counter::<R>::new("scoring");
    let inside = scoring.clone();
    let calls = side_by_side(&reentering::<R>(move |kernel| {
        // The second to enter asks whether the first is still being scored.
        if inside.enter() == 2 {
            // It looks at both whatever it finds, so that its steps do not depend on the order of the random ids.
            let finalizing =
                |id: &&SessionId| kernel.session(id).unwrap().state() == SessionState::Finalizing;
            sometimes(
                "both sessions are being scored at once",
                kernel.open_sessions().iter().filter(finalizing).count() == 2,
            );
        }
    }));

    scoring.expect_entries(2);
    expect_equal_receipts(calls);
}

/// No lock is held while verifiers run.
#[law(K26, prove)]
fn an_episode_overtakes_one_held_in_a_verifier<R: Runtime>() {
    let (probed, scoring) = Probed::<R>::gated();
    let first = probed.spawn("first", Probed::finalize);
    scoring.wait_until_held();

    expect_eq!(
        probed.kernel.try_session_count(),
        Some(1),
        "a look at the table that does not wait"
    );
    expect_eq!(
        another_episode(&probed),
        Some(1.0),
        "the reward of a second episode, before the gate opens"
    );
    expect_eq!(probed.state(), "finalizing", "the first session");

    scoring.open();
    first.join().expect("the first succeeds");
    scoring.expect_entries(2);
}

#[law(K26, part = "free", prove)]
fn free_verifiers_can_call_their_own_kernel<R: Runtime>() {
    let probed = reentering::<R>(|kernel| {
        expect_eq!(
            kernel.open_sessions().len(),
            2,
            "the sessions that a verifier sees"
        )
    });
    expect_equal_receipts(side_by_side(&probed));
}
