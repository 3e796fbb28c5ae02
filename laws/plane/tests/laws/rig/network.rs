//! The plane behind racelaw's simulated network.

use std::time::Duration;

use racelaw::net::{Link, Peer};
use racelaw::task::{self, JoinHandle};
use racelaw::time;

use super::{DROPPED, Plane, Reply, Request, Route};

pub const LATENCY: Duration = Duration::from_millis(1);

impl Route for Link<Request, Reply> {
    async fn send(&self, request: Request) -> Reply {
        self.request(request).await.unwrap_or(Err(DROPPED))
    }
}

/// How a served plane misbehaves, beyond what its link does.
pub struct Moods {
    /// Called at each restart, once the sessions are forgotten.
    pub restarted: fn(&Plane),
    /// Called with each answer. Gives the one to send, and how long to hold it.
    pub answering: fn(Reply) -> (Reply, Duration),
}

impl Moods {
    pub const NONE: Self = Self {
        restarted: |_| {},
        answering: |reply| (reply, Duration::ZERO),
    };
}

/// A plane that is serving.
pub struct Served {
    peer: Peer<Request, Reply>,
    server: JoinHandle<()>,
}

impl Served {
    pub fn new(plane: &Plane, moods: Moods) -> Self {
        let peer = Peer::new("plane");
        let server = task::spawn_named("plane", serve(peer.clone(), plane.clone(), moods));
        Self { peer, server }
    }

    pub fn link(&self) -> Link<Request, Reply> {
        self.peer.link_from("client").latency(LATENCY)
    }

    pub async fn stop(self) {
        self.peer.close();
        self.server.await.expect("the server is never aborted");
    }
}

async fn serve(peer: Peer<Request, Reply>, plane: Plane, moods: Moods) {
    let (mut restarts, mut slow) = (0, Vec::new());
    while let Some((request, responder)) = peer.accept().await {
        if responder.restarts() != restarts {
            restarts = responder.restarts();
            plane.restart();
            (moods.restarted)(&plane);
        }
        match (moods.answering)(plane.send(request).await) {
            (reply, Duration::ZERO) => responder.reply(reply),
            (reply, span) => slow.push(task::spawn_named("slow answer", async move {
                time::sleep(span).await;
                responder.reply(reply);
            })),
        }
    }
    for answer in slow {
        answer.await.expect("an answer is never aborted");
    }
}
