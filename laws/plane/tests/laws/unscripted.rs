//! The law with no script: the search picks the faults, the timing and the order of steps.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::maybe_done;
use futures_util::poll;
use plane_client::{Bounds, Cause, Error};
use racelaw::net::{Fault, Link};
use racelaw::sync::atomic::{AtomicBool, Ordering};
use racelaw::{Sim, choose, expect_eq, law, sometimes, time};

use crate::rig::ledger::{Ledger, Watched};
use crate::rig::network::{LATENCY, Moods, Served};
use crate::rig::{ENDPOINT, Outcome, Over, Plane, Reply, Request, http, start, write};

type Client = plane_client::Client<Sim, Watched<Over<Link<Request, Reply>>>>;

/// HTTP never delivers one request twice, so duplication is left out.
const FAULTS: &[Fault] = &[
    Fault::LoseRequest,
    Fault::LoseReply,
    Fault::Delay,
    Fault::Partition,
    Fault::Restart,
];
/// Longer than any of the client's bounds.
const OUTAGE: Duration = Duration::from_secs(70);
/// The hops within which a close may begin: enough for a boot, a recovery and a second write.
const HOPS: usize = 24;
/// What comes before those hops: nothing, or time for a DELETE or for a step to run out.
const LULLS: [Duration; 4] = [
    Duration::ZERO,
    Duration::ZERO,
    Duration::from_secs(5),
    Duration::from_secs(60),
];

const MOODS: Moods = Moods {
    restarted: |plane| plane.say(["@ada", "@eve"][choose(2)]),
    answering: |reply| {
        let failed = racelaw::fault("a gateway answers 503 after the plane has run the request");
        let reply = if failed { Err(http(503)) } else { reply };
        (reply, LATENCY * [0, 0, 0, 5][choose(4)])
    },
};

#[derive(Clone)]
struct World {
    plane: Plane,
    client: Client,
    ledger: Ledger,
    closing: Arc<AtomicBool>,
}

/// Whatever the faults and the order of callers and closers, a write commits at most once, no call
/// runs on an unproven session, each session that the client learned of gets exactly one DELETE,
/// and close returns only after they have all finished or timed out.
#[law(G11, faults = 3, stalls = 1, schedules = 6_000, strategy = Random, seams_only)]
async fn the_lifecycle_holds_under_any_faults() {
    let (plane, ledger) = (Plane::new(), Ledger::new());
    let served = Served::new(&plane, MOODS);
    let link = served.link().faults(FAULTS).outage(OUTAGE);
    let transport = |_: &_, _: &_| Watched(Over(link), ledger.clone());
    let client = Client::new(ENDPOINT, "", Bounds::default(), transport).succeeded();
    let world = World {
        plane,
        client,
        ledger,
        closing: Arc::default(),
    };

    // Init is polled before any closer exists, so every close prevails over it.
    let mut init = pin!(maybe_done(world.client.init("@ada")));
    let _ = poll!(&mut init);
    let closers = ["first close", "second close"];
    let moment = LULLS[choose(LULLS.len())] + LATENCY * choose(HOPS) as u32;
    let closers = closers.map(|name| start(name, world.clone().close(moment)));
    init.as_mut().await;
    if let Some(Err(error)) = init.take_output() {
        world.expect_justified(&error);
        world.ledger.expect_all_deleted("init refuses");
    }
    let callers = [["A1", "A2"], ["B1", "B2"]];
    let callers = callers.map(|subjects| start(&subjects[0][..1], world.clone().call(subjects)));

    let mut writes = Vec::new();
    for caller in callers {
        writes.extend(caller.join().await);
    }
    for closer in closers {
        let at_close = closer.join().await;
        expect_eq!(
            world.ledger.candidates(),
            at_close,
            "opens, once close has returned"
        );
    }
    // A request that was held up may yet arrive.
    time::sleep(OUTAGE * 2).await;
    served.stop().await;
    for (subject, outcome) in writes {
        world.expect_copies(subject, outcome);
    }
}

impl World {
    async fn close(self, moment: Duration) -> usize {
        time::sleep(moment + LATENCY * choose(2) as u32).await;
        self.closing.store(true, Ordering::SeqCst);
        self.client.close().await;
        self.ledger.expect_all_deleted("close returns");
        self.ledger.candidates()
    }

    async fn call(self, subjects: [&'static str; 2]) -> Vec<(&'static str, Result<(), Error>)> {
        let mut writes = Vec::new();
        for subject in subjects {
            let outcome = write(&self.client, subject).await.map(drop);
            if let Err(error) = &outcome {
                self.expect_justified(error);
            }
            writes.push((subject, outcome));
        }
        writes
    }

    fn expect_justified(&self, error: &Error) {
        let blames_close = matches!(error.code(), "closed" | "not-initialized");
        let closing = self.closing.load(Ordering::SeqCst);
        assert!(
            closing || !blames_close,
            "nobody has closed, yet the client says {error}"
        );
    }

    fn expect_copies(&self, subject: &str, outcome: Result<(), Error>) {
        let authors = self.plane.authors(subject);
        let code = outcome.as_ref().map_or_else(Error::code, |()| "success");
        let copies = match code {
            "success" => 1,
            "ambiguous" => authors.len().min(1),
            _ => 0,
        };
        expect_eq!(
            authors,
            vec!["@ada"; copies],
            "the authors of {subject}, which gave {code}"
        );
        sometimes(
            "a reply is lost after the commit",
            code == "ambiguous" && copies == 1,
        );
        sometimes(
            "a recovery meets another identity",
            code == "identity-mismatch",
        );
        let cause = outcome.as_ref().err().and_then(Error::cause);
        sometimes("a request times out", cause == Some(Cause::Timeout));
        sometimes("a close overtakes a recovery", code == "closed");
    }
}
