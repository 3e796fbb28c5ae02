//! Second calls: repeats, new keys, and sessions that are gone.

use std::io::{self, Read};
use std::time::Duration;

use episode_kernel::Json;
use episode_ors::{Call, Handle, Surface};
use episode_server::Limits;
use racelaw::seams::{Clock, Join, Real};
use racelaw::{Sim, law};

use crate::fixtures::*;
use crate::rig::{IDLE, Session, Setup};
use crate::web::{Web, Wound, call_id, read_past};

/// A repeat gets the same bytes, and the scoring work runs once in all.
#[law(O19, prove, strategy = Exhaustive)]
fn a_repeat_shares_the_first_outcome() {
    let (setup, scoring) = Setup::gated::<Sim>();
    let session = setup.simulate();
    let first = session.spawn::<Sim>("first", winning());
    scoring.wait_until_held();
    let repeat = session.spawn::<Sim>("repeat", winning());
    let (reused, code) = (
        keyed("empty", "first"),
        match session.surface {
            Surface::V1 => "ORS_KEY_REUSED",
            Surface::Standard => "ORS_SESSION_BUSY",
        },
    );
    refused(session.submit(reused), code);
    scoring.open();
    let output = Join::join(first).unwrap();
    assert_eq!(Join::join(repeat).as_ref(), Ok(&output));
    assert_eq!(session.submit(winning()), Ok(output));
    scoring.expect_entries(1);
}

#[law(O19, part = "bytes", once)]
fn a_repeat_is_the_same_on_the_wire() {
    let (setup, scoring) = Setup::counted::<Real>();
    let web = Web::serve(setup);
    let sessions = web.sessions();
    for session in &sessions {
        let call = || {
            web.client(session.surface)
                .call(&session.id, &winning())
                .unwrap()
                .body
        };
        assert_eq!(call(), call());
    }
    refused(
        sessions[0].submit(keyed("empty", "first")),
        "ORS_KEY_REUSED",
    );
    scoring.expect_entries(2);
}

#[law(O19, part = "dropped", once, timeout = 20)]
fn a_dropped_stream_is_taken_up_again() {
    let (setup, scoring) = Setup::gated::<Real>();
    let limits = Limits {
        ping_interval: Duration::from_millis(5),
        ..Limits::default()
    };
    let web = Web::within(limits, setup);
    let sid = web.session(Surface::Standard).id;
    let body = json(r#"{"name": "submit_candidate"}"#).with("input", submission("correct"));
    let unread = web.begin_call(&sid, &body);
    scoring.wait_until_held();
    drop(unread);
    let id = call_id(&mut web.begin_call(&sid, &body));
    let resumption = |id: &str| json(r#"{"name": "anything"}"#).with("task_id", id);
    let mut resumed = web.begin_call(&sid, &resumption(&id));
    assert_eq!(call_id(&mut resumed), id);
    read_past(&mut resumed, "\n: ping\n\n");
    scoring.open();
    resumed.shutdown(std::net::Shutdown::Write).unwrap();
    let rest = io::read_to_string(resumed.by_ref()).unwrap();

    let resume = |id| {
        web.send(
            "POST /residency/call",
            &[("X-Session-ID", &sid)],
            resumption(id).canonical(),
        )
    };
    let later = resume(&id);
    assert_eq!(later.value().unwrap()["reward"], Json::Float(1.0));
    assert!(rest.contains(later.event("end").unwrap()), "{rest}");
    assert_eq!(
        resume("another").body,
        "event: error\ndata: unknown task_id\n\n"
    );
    scoring.expect_entries(1);
}

fn keys_belong_to_their_session(session: Session) {
    let first = session.submit(winning()).unwrap();
    refused(session.submit(rival()), "ORS_SESSION_FINISHED");
    if session.surface == Surface::V1 {
        refused(
            session.submit(keyed("correct", "new")),
            "ORS_SESSION_FINISHED",
        );
    }
    let second = session.another().submit(keyed("empty", "first")).unwrap();
    assert_eq!(
        [&first["reward"], &second["reward"]],
        [&Json::Float(1.0), &Json::Float(0.0)]
    );
}

/// A new key on a finished session is refused, and a new session works.
#[law(O20, once)]
fn a_finished_session_takes_no_new_key() {
    let (setup, scoring) = Setup::counted::<Real>();
    let web = Web::serve(setup);
    web.sessions()
        .into_iter()
        .for_each(keys_belong_to_their_session);
    scoring.expect_entries(4);
}

/// A keyless second submit on `/ors/v1`, an unknown or expired session and an unknown tool are refused by name.
#[law(O21, once)]
fn strangers_are_refused_by_name() {
    let mut setup = Setup::of(offer("test"));
    setup.settings.scoring.session_limit = 3;
    let web = Web::serve(setup);
    let (finished, [plain, streamed]) = (web.session(Surface::V1), web.sessions());
    finished.submit(keyless(submission("correct"))).unwrap();
    refused(
        finished.submit(keyless(submission("correct"))),
        "ORS_SESSION_FINISHED",
    );
    refused(plain.link.open(FIRST), "ORS_OVERLOADED");
    for (session, foreign) in [(&plain, &streamed.id), (&streamed, &plain.id)] {
        refused(
            session.link.submit(foreign, &keyless(Json::Null)),
            "ORS_SESSION_UNKNOWN",
        );
        for tool in [Json::Null, "bash".into()] {
            refused(
                session.link.submit("absent", &Call { tool, ..winning() }),
                "ORS_TOOL_UNKNOWN",
            );
        }
        session.link.close("absent").unwrap();
    }

    Wound::sleep(IDLE / 2);
    web.send("POST /ping", &[("X-Session-ID", &streamed.id)], "")
        .value()
        .unwrap();
    Wound::sleep(IDLE / 2);
    refused(plain.submit(winning()), "ORS_SESSION_UNKNOWN");
    assert_eq!(
        web.adapter.live_sessions(),
        1,
        "the session that was pinged"
    );
    Wound::sleep(IDLE / 2);
    refused(streamed.submit(winning()), "ORS_SESSION_UNKNOWN");
    assert_eq!(
        (
            web.adapter.live_sessions(),
            web.adapter.kernel().open_sessions().len()
        ),
        (0, 0)
    );
    plain.another().submit(winning()).unwrap();
}

#[law(O21, part = "working", prove, strategy = Exhaustive)]
fn a_working_session_never_expires() {
    let (setup, scoring) = Setup::gated::<Sim>();
    let adapter = setup.admit::<Sim>();
    let session = setup.direct(adapter.clone(), Surface::V1);
    let first = session.spawn::<Sim>("first", winning());
    scoring.wait_until_held();
    Sim::sleep(IDLE * 2);
    assert_eq!(adapter.live_sessions(), 1);
    scoring.open();
    Join::join(first).unwrap();
    Sim::sleep(IDLE / 2);
    adapter
        .touch(&Handle::Id(session.id))
        .expect("the end of its work restarts the idle clock");
}
