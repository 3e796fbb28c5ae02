//! Publication under crashes and a failing disk.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use episode_kernel::{Json, State};
use episode_ors::{Adapter, Surface};
use racelaw::disk::{Action, Fault, Operation, SimDisk};
use racelaw::seams::{Join, Real, Spawn};
use racelaw::{Gate, Sim, law};

use crate::fixtures::*;
use crate::rig::{OUTPUT, Session, Setup, Submitted, ends_staging, entries, expect_closed};
use crate::web::{Web, call_id};

fn suffering(mut setup: Setup, faults: &'static [Fault]) -> Setup {
    setup.disk = setup.disk.with_faults(faults);
    setup
}

/// A session, unless a fault stops the server from starting.
fn started(setup: &Setup) -> Option<Session> {
    let adapter = Adapter::<Sim, _>::admit(
        setup.offer.clone(),
        setup.settings.clone(),
        setup.disk.clone(),
    );
    Some(setup.direct(adapter.ok()?, Surface::V1))
}

/// Cuts the power, and requires every bundle to be whole, and those acknowledged to be there.
fn expect_survival(disk: &SimDisk, outcomes: &[Submitted]) -> SimDisk {
    let disk = disk.restart().without_faults();
    let mut bundles = entries(&disk);
    bundles.retain(|name| !name.starts_with(".tmp-"));
    bundles
        .iter()
        .for_each(|bundle| expect_closed(&disk, bundle));
    for outcome in outcomes {
        match outcome {
            Ok(output) => assert!(
                bundles.iter().any(|name| name == episode_id(output)),
                "an acknowledged episode is lost"
            ),
            Err(_) => drop(refused(outcome.clone(), "ORS_PUBLISH_FAILED")),
        }
    }
    racelaw::sometimes("a call fails", outcomes.iter().any(Result::is_err));
    racelaw::sometimes("a call finishes", outcomes.iter().any(Result::is_ok));
    disk
}

/// `finished` implies a durable bundle that replays closed.
#[law(O17, prove, faults = 1, strategy = Exhaustive)]
fn a_finished_episode_survives_a_power_cut() {
    let setup = suffering(Setup::of(offer("test")), &[Fault::Crash]);
    let outcome = started(&setup).map(|session| session.submit(winning()));
    expect_survival(&setup.disk, outcome.as_slice());
}

#[law(O17, part = "socket", once, timeout = 20)]
fn no_reply_leaves_before_the_last_sync() {
    let (syncing, renamed) = (
        Gate::<Real>::holding_first("the last sync"),
        AtomicBool::new(false),
    );
    let inside = syncing.clone();
    let web = Web::serve(Setup::of(offer("test")).intercepting(move |operation| {
        if renamed.fetch_or(operation.action == Action::Rename, Ordering::SeqCst) {
            inside.enter();
        }
        Ok(())
    }));
    let session = web.session(Surface::Standard);
    let body = json(r#"{"name": "submit_candidate"}"#).with("input", submission("correct"));
    call_id(&mut web.begin_call(&session.id, &body));
    syncing.wait_until_held();
    refused(session.submit(rival()), "ORS_SESSION_BUSY");
    syncing.open();
    let output = session.submit(winning()).unwrap();
    expect_closed(&web.setup.disk.restart(), episode_id(&output));
}

/// A failed publication is a refusal and never a finish.
#[law(O18, prove, faults = 1, strategy = Exhaustive)]
fn a_repeat_finishes_a_failed_publication() {
    let (setup, scoring) = Setup::counted::<Sim>();
    let setup = suffering(setup, &[Fault::WriteError]);
    let Some(session) = started(&setup) else {
        return;
    };
    let first = session.submit(winning());
    if first.is_err() {
        refused(session.submit(rival()), "ORS_SESSION_FAILED");
    }
    let repeat = session.submit(winning());
    assert!(repeat.is_ok(), "the repeat gives {repeat:?}");
    scoring.expect_entries(1);
    expect_survival(&setup.disk, &[first, repeat]);
}

#[law(O18, part = "socket", once)]
fn a_failed_sync_is_refused_in_both_dialects() {
    let (broken, (setup, scoring)) = (Arc::new(AtomicBool::new(false)), Setup::counted::<Real>());
    let inside = broken.clone();
    let web = Web::serve(setup.intercepting(move |operation| match operation.action {
        Action::Sync if inside.load(Ordering::SeqCst) => Err(io::ErrorKind::StorageFull.into()),
        _ => Ok(()),
    }));
    for session in web.sessions() {
        broken.store(true, Ordering::SeqCst);
        let detail = refused(session.submit(winning()), "ORS_PUBLISH_FAILED");
        assert!(detail.is_null() || keys(&detail) == ["error", "task_id"]);
        broken.store(false, Ordering::SeqCst);
        assert_eq!(
            session.submit(winning()).unwrap()["reward"],
            Json::Float(1.0)
        );
    }
    scoring.expect_entries(2);
}

/// After a crash or a full disk at any step, a restart clears what was half written, and the same submission is stored whole.
#[law(D1, prove, faults = 1, strategy = Exhaustive)]
fn a_restart_recovers() {
    let setup = suffering(Setup::of(offer("test")), &[Fault::Crash, Fault::Full]);
    let outcome = started(&setup).map(|session| session.submit(winning()));
    let disk = expect_survival(&setup.disk, outcome.as_slice());
    disk.make_room();
    let setup = Setup { disk, ..setup };
    let output = started(&setup)
        .expect("it restarts")
        .submit(winning())
        .unwrap();
    assert_eq!(entries(&setup.disk), [episode_id(&output)]);
    assert!(
        entries(&setup.disk.restart())
            .iter()
            .any(|name| name == episode_id(&output))
    );
}

/// A session on a disk whose faults strike only the syncs and renames of publications.
fn committing_under(setup: &Setup, faults: &'static [Fault]) -> Session {
    let disk = setup
        .disk
        .with_faults(faults)
        .sparing(|operation| !is_committing(operation));
    started(&Setup {
        disk,
        ..setup.clone()
    })
    .expect("no fault strikes start-up")
}

fn is_committing(operation: Operation<'_>) -> bool {
    matches!(operation.action, Action::Sync | Action::Rename) && operation.path.starts_with(OUTPUT)
}

/// When two publications overlap, a crash at any sync or rename loses no acknowledged episode, and shows no partial bundle.
#[law(D2, prove, faults = 1, strategy = Exhaustive)]
fn overlapping_commits_survive_a_crash() {
    let (setup, staged) = Setup::of(offer("test")).staging_in_turn();
    let session = committing_under(&setup, &[Fault::Crash]);
    let other = session.another().spawn::<Sim>("other", rival());
    staged.wait_until_held();
    let outcomes = [session.submit(winning()), Join::join(other)];
    expect_survival(&setup.disk, &outcomes);
}

/// A sync that fails for one call also fails the calls whose writes it may have lost.
#[law(D3, prove, faults = 1, strategy = Exhaustive)]
fn a_failed_sync_condemns_what_was_being_written() {
    let writing = <Gate>::holding_first("writing");
    let inside = writing.clone();
    let setup = Setup::of(offer("test")).before(ends_staging, move || inside.enter());
    let session = committing_under(&setup, &[Fault::WriteError]);
    let held = session.another().spawn::<Sim>("held", rival());
    writing.wait_until_held();
    let first = session.submit(winning());
    writing.open();
    expect_survival(&setup.disk, &[first, Join::join(held)]);
}

/// A verifier that fails or panics spends its own session and no other.
#[law(D4, once)]
fn a_broken_verifier_fails_one_session() {
    for (surface, panics) in SURFACES
        .into_iter()
        .flat_map(|surface| [(surface, false), (surface, true)])
    {
        let scoring = racelaw::Counter::<Real>::new("scoring");
        let inside = scoring.clone();
        let web = Web::serve(Setup::judging(move || match inside.enter() {
            1 if panics => panic!("this verifier is meant to panic"),
            1 => Err(format!("{OUTPUT} is on fire").into()),
            _ => Ok(State::Pass),
        }));
        let session = web.session(surface);
        let first = session.submit(winning());
        assert!(!format!("{first:?}").contains(OUTPUT));
        refused(first.clone(), "ORS_SCORING_FAILED");
        assert_eq!(session.submit(winning()), first);
        refused(session.submit(rival()), "ORS_SESSION_FAILED");
        session.close().unwrap();
        session.another().submit(winning()).unwrap();
        scoring.expect_entries(2);
    }
}

/// A start-up that takes a live server's staging folder for abandoned never lets half a bundle be published.
#[law(D5, prove, strategy = Exhaustive)]
fn clearing_a_live_staging_folder_is_safe() {
    let [renaming, removing] = ["renaming", "removing"].map(<Gate>::holding_first);
    let (calm, at_rename, at_removal) =
        (Setup::of(offer("test")), renaming.clone(), removing.clone());
    let live = calm.clone().before(
        |operation| operation.action == Action::Rename,
        move || at_rename.enter(),
    );
    let starting = calm.before(
        |operation| operation.action == Action::Remove && operation.path.ends_with("receipt.json"),
        move || at_removal.enter(),
    );
    let call = started(&live)
        .expect("it starts")
        .spawn::<Sim>("live", winning());
    renaming.wait_until_held();
    let second = Sim::spawn_named("starting", move || drop(started(&starting)));
    removing.wait_until_held();
    renaming.open();
    refused(Join::join(call), "ORS_PUBLISH_FAILED");
    removing.open();
    Join::join(second);
    assert_eq!(entries(&live.disk), [""; 0]);
}
