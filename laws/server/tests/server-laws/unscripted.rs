//! Clients with no script, over a network that loses, repeats and reorders.

use std::sync::Arc;

use episode_kernel::Json;
use episode_ors::{Call, Direct, Transport, TransportError};
use racelaw::net::{Fault, Link, Peer};
use racelaw::seams::Clock;
use racelaw::{Sim, choose, law, sometimes, thread};

use crate::fixtures::*;
use crate::rig::{IDLE, Session, Setup, Submitted, entries};

#[derive(Clone, Debug)]
enum Request {
    Open(String),
    Submit(String, Call),
    Close(String),
}

/// The simulated form of the transport.
struct Remote(Link<Request, Submitted>);

impl Remote {
    fn ask(&self, request: Request) -> Submitted {
        let lost = |cause: racelaw::net::Lost| TransportError::Lost {
            cause: cause.to_string(),
        };
        self.0.request_blocking(request).map_err(lost)?
    }
}

impl Transport for Remote {
    fn open(&self, task_id: &str) -> Result<String, TransportError> {
        Ok(self
            .ask(Request::Open(task_id.to_owned()))?
            .as_str()
            .unwrap()
            .to_owned())
    }

    fn submit(&self, session: &str, call: &Call) -> Submitted {
        self.ask(Request::Submit(session.to_owned(), call.clone()))
    }

    fn close(&self, session: &str) -> Result<(), TransportError> {
        self.ask(Request::Close(session.to_owned())).map(drop)
    }
}

/// Answers each request on a thread of its own, until the peer is closed.
fn serve(peer: &Peer<Request, Submitted>, server: &impl Transport) {
    thread::scope(|scope| {
        while let Some((request, responder)) = peer.accept_blocking() {
            scope.spawn(move || {
                responder.reply(match request {
                    Request::Open(task_id) => server.open(&task_id).map(Json::from),
                    Request::Submit(session, call) => server.submit(&session, &call),
                    Request::Close(session) => server.close(&session).map(|()| Json::Null),
                });
            });
        }
    });
}

/// Does three things at random, and returns the rewards that it was given for its own submission.
fn wander(session: &Session, call: &Call, reward: f64) -> Vec<Json> {
    let mut outputs = Vec::new();
    for _ in 0..3 {
        match choose(6) {
            0 => drop(session.close()),
            1 => Sim::sleep(IDLE),
            _ => match session.submit(call.clone()) {
                Ok(output) => outputs.push(output),
                Err(error) => {
                    let expected = [
                        None,
                        Some("ORS_SESSION_BUSY"),
                        Some("ORS_SESSION_FINISHED"),
                        Some("ORS_SESSION_UNKNOWN"),
                    ];
                    assert!(expected.contains(&error.code()), "{error}");
                    sometimes("a message is lost", error.code().is_none());
                    sometimes("a rival meets the work", error.code() == expected[1]);
                    sometimes("the session is gone", error.code() == expected[3]);
                }
            },
        }
    }
    sometimes("a repeat is answered", outputs.len() > 1);
    outputs
        .iter()
        .for_each(|output| assert_eq!(output["reward"], Json::Float(reward)));
    outputs
}

/// However clients submit, retry and close while sessions expire and messages go astray, each session is scored at most once.
#[law(D6, faults = 2, stalls = 1, schedules = 400)]
fn a_session_is_scored_at_most_once() {
    let ((setup, scoring), surface) = (Setup::counted::<Sim>(), SURFACES[choose(2)]);
    let (adapter, peer) = (setup.admit::<Sim>(), Peer::new("server"));
    let server = Direct {
        adapter: adapter.clone(),
        surface,
    };
    let outputs: Vec<Json> = thread::scope(|scope| {
        scope.spawn(|| serve(&peer, &server));
        let opened = Session::open(
            Arc::new(Remote(peer.link_from("opener"))),
            surface,
            setup.first_task(),
        );
        let clients = [
            ("ada", winning(), 1.0),
            ("twin", winning(), 1.0),
            ("bob", rival(), 0.4),
        ]
        .map(|(name, call, reward)| {
            let mut session = opened.clone();
            session.link = Arc::new(Remote(peer.link_from(name).faults(Fault::ALL)));
            scope.spawn(move || wander(&session, &call, reward))
        });
        let outputs = clients
            .into_iter()
            .flat_map(|client| client.join().unwrap())
            .collect();
        Sim::sleep(IDLE);
        peer.close();
        outputs
    });
    assert!(
        scoring.entries() <= 1,
        "the session was scored {} times",
        scoring.entries()
    );
    let bundles = entries(&setup.disk);
    assert_eq!(bundles.len(), scoring.entries(), "bundles on disk");
    assert!(outputs.iter().all(|output| bundles == [episode_id(output)]));
    Sim::sleep(IDLE);
    assert_eq!(
        (
            adapter.live_sessions(),
            adapter.kernel().open_sessions().len()
        ),
        (0, 0)
    );
}
