//! Calls that overlap.

use std::sync::Arc;

use episode_ors::Surface;
use racelaw::disk::Action;
use racelaw::seams::{Join, Real, Runtime, Spawn};
use racelaw::{Gate, Rendezvous, Sim, law};

use crate::fixtures::*;
use crate::rig::{Session, Setup, ends_staging, entries};
use crate::web::Web;

/// Gates that hold the first call in scoring, and then just before its rename.
fn twice_gated<R: Runtime>() -> (Setup, [Gate<R>; 2]) {
    let ((setup, scoring), publishing) =
        (Setup::gated::<R>(), Gate::<R>::holding_first("publishing"));
    let inside = publishing.clone();
    (
        setup.before(
            |operation| operation.action == Action::Rename,
            move || inside.enter(),
        ),
        [scoring, publishing],
    )
}

fn rivals_are_refused<R: Runtime>(session: &Session, gates: &[Gate<R>; 2]) {
    let first = session.spawn::<R>("first", winning());
    for gate in gates {
        gate.wait_until_held();
        refused(session.submit(rival()), "ORS_SESSION_BUSY");
        if session.surface == Surface::V1 {
            refused(
                session.submit(keyed("correct", "second")),
                "ORS_SESSION_BUSY",
            );
            refused(session.close(), "ORS_SESSION_BUSY");
        }
        gate.open();
    }
    let output = first.join().unwrap();
    refused(session.submit(rival()), "ORS_SESSION_FINISHED");
    assert_eq!(session.submit(winning()), Ok(output));
    gates.iter().for_each(|gate| gate.expect_entries(1));
}

/// Racing submits to one session score once.
#[law(O22, prove, strategy = Exhaustive)]
fn a_working_session_refuses_rivals() {
    let (setup, gates) = twice_gated::<Sim>();
    rivals_are_refused(&setup.simulate(), &gates);
}

#[law(O22, part = "socket", once, timeout = 20)]
fn rivals_are_refused_over_a_socket() {
    for surface in SURFACES {
        let (setup, gates) = twice_gated::<Real>();
        rivals_are_refused(&Web::serve(setup).session(surface), &gates);
    }
}

#[law(O22, part = "free", prove, strategy = Exhaustive)]
fn of_two_free_submits_one_wins() {
    let (setup, scoring) = Setup::counted::<Sim>();
    let session = setup.simulate();
    let other = session.spawn::<Sim>("rival", rival());
    let (winner, loser) = match (session.submit(winning()), Join::join(other)) {
        (Ok(_), Err(refusal)) => (winning(), (rival(), refusal)),
        (Err(refusal), Ok(_)) => (rival(), (winning(), refusal)),
        both => panic!("exactly one was to win: {both:?}"),
    };
    assert!(
        matches!(
            loser.1.code(),
            Some("ORS_SESSION_BUSY" | "ORS_SESSION_FINISHED")
        ),
        "{}",
        loser.1
    );
    racelaw::sometimes(
        "the loser meets the work",
        loser.1.code() == Some("ORS_SESSION_BUSY"),
    );
    refused(session.submit(loser.0), "ORS_SESSION_FINISHED");
    session.submit(winner).unwrap();
    scoring.expect_entries(1);
}

#[law(O22, part = "abandoned", prove, strategy = Exhaustive)]
fn a_deleted_standard_session_finishes_its_work_first() {
    let (setup, scoring) = Setup::gated::<Sim>();
    let adapter = setup.admit::<Sim>();
    let session = setup.direct(adapter.clone(), Surface::Standard);
    let first = session.spawn::<Sim>("first", winning());
    scoring.wait_until_held();
    session.close().unwrap();
    refused(session.submit(rival()), "ORS_SESSION_BUSY");
    scoring.open();
    Join::join(first).unwrap();
    assert_eq!(adapter.live_sessions(), 0);
}

#[law(O22, part = "create", prove, strategy = Exhaustive)]
fn racing_creates_of_one_sid_make_one_session() {
    let adapter = Setup::of(offer("all")).admit::<Sim>();
    let other = Sim::spawn({
        let adapter = Arc::clone(&adapter);
        move || adapter.open_as("sid", FIRST).unwrap()
    });
    assert_eq!(adapter.open_as("sid", FIRST).unwrap(), Join::join(other));
    assert_eq!(
        adapter.open_as("sid", SECOND).unwrap_err().code(),
        "ORS_BAD_REQUEST"
    );
    assert_eq!(
        (
            adapter.live_sessions(),
            adapter.kernel().open_sessions().len()
        ),
        (1, 1)
    );
}

/// Two calls must meet inside a verifier, and again with both bundles staged.
fn meeting_twice<R: Runtime>() -> Setup {
    let [scoring, staged] = ["scoring", "staged"].map(|name| Rendezvous::<R>::new(name, 2));
    Setup::doing(move || scoring.meet()).before(ends_staging, move || staged.meet())
}

/// Submits the same in a second session, once `first_is_inside` returns.
fn twins_overlap<R: Runtime>(
    setup: &Setup,
    session: &Session,
    first_is_inside: impl FnOnce(),
    release: impl FnOnce(),
) {
    let twin = session.another().spawn::<R>("twin", winning());
    first_is_inside();
    let output = session.submit(winning()).unwrap();
    release();
    assert_eq!(twin.join().as_ref(), Ok(&output));
    assert_eq!(entries(&setup.disk), [episode_id(&output)]);
}

/// Different sessions score at the same time.
#[law(O23, prove, strategy = Exhaustive)]
fn a_session_finishes_while_another_is_scoring() {
    let (setup, scoring) = Setup::gated::<Sim>();
    twins_overlap::<Sim>(
        &setup,
        &setup.simulate(),
        || scoring.wait_until_held(),
        || scoring.open(),
    );
    scoring.expect_entries(2);
}

#[law(O23, part = "rename", prove, strategy = Exhaustive)]
fn equal_bundles_race_for_one_name() {
    let (setup, staged) = Setup::of(offer("test")).staging_in_turn();
    let session = setup.direct(setup.admit::<Sim>(), Surface::V1);
    twins_overlap::<Sim>(&setup, &session, || staged.wait_until_held(), || ());
}

#[law(O23, part = "socket", once, timeout = 20)]
fn two_clients_score_and_publish_together() {
    for surface in SURFACES {
        let web = Web::serve(meeting_twice::<Real>());
        twins_overlap::<Real>(&web.setup, &web.session(surface), || (), || ());
    }
}
