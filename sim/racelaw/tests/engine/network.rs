//! The simulated network.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use racelaw::net::{Fault, Link, Lost, Peer};
use racelaw::time::{self, Instant};
use racelaw::{Explorer, Replay, Verdict, task, thread};

const MS: Duration = Duration::from_millis(1);

/// Runs `client` against a peer that answers with its count of restarts. Returns what the client
/// gives, and the requests that the peer handled.
fn against_a_server<A>(client: impl FnOnce(&Peer<u8, u64>) -> A) -> (A, Vec<u8>) {
    let peer = Peer::new("server");
    let server = thread::spawn({
        let peer = peer.clone();
        move || {
            let mut handled = Vec::new();
            while let Some((request, responder)) = peer.accept_blocking() {
                handled.push(request);
                let restarts = responder.restarts();
                responder.reply(restarts);
            }
            handled
        }
    });
    let answer = client(&peer);
    thread::sleep(Duration::from_secs(10));
    peer.close();
    (answer, server.join().unwrap())
}

/// Every result of `body` over all schedules with at most `faults` faults.
fn results(faults: u32, body: impl Fn() -> String + Send + Sync + 'static) -> Vec<String> {
    let seen = Arc::new(Mutex::new(BTreeSet::new()));
    let outcome = Explorer::new().faults(faults).seams_only(true).run({
        let seen = seen.clone();
        move || {
            let result = body();
            seen.lock().unwrap().insert(result);
        }
    });
    assert_eq!(outcome.verdict(), Verdict::Proved, "{outcome}");
    seen.lock().unwrap().iter().cloned().collect()
}

fn one_request(fault: Fault, budget: u32) -> Vec<String> {
    results(budget, move || {
        let ((reply, took), handled) = against_a_server(|peer| {
            let (link, began) = (
                peer.link_from("client").latency(MS).faults(&[fault]),
                Instant::now(),
            );
            (link.request_blocking(7), began.elapsed())
        });
        format!("{reply:?} in {took:?}, handled {handled:?}")
    })
}

#[test]
fn each_fault_adds_exactly_its_own_outcome() {
    let clean = "Ok(0) in 2ms, handled [7]";
    for (fault, faulty) in [
        (Fault::LoseRequest, "Err(Lost) in 1ms, handled []"),
        (Fault::LoseReply, "Err(Lost) in 2ms, handled [7]"),
        (Fault::Duplicate, "Ok(0) in 2ms, handled [7, 7]"),
        (Fault::DuplicateLate, "Ok(0) in 2ms, handled [7, 7]"),
        (Fault::Delay, "Ok(0) in 1.002s, handled [7]"),
        (Fault::Partition, "Err(Lost) in 1ms, handled []"),
        (Fault::Restart, "Ok(1) in 2ms, handled [7]"),
    ] {
        let mut expected = [clean, faulty];
        expected.sort();
        assert_eq!(one_request(fault, 1), expected, "{fault:?}");
        assert_eq!(one_request(fault, 0), [clean], "{fault:?} with no budget");
    }
}

#[test]
fn messages_keep_their_order_unless_a_fault_reorders_them() {
    let orders = |fault| {
        results(1, move || {
            let ((), handled) = against_a_server(|peer| {
                let link = peer.link_from("client").faults(&[fault]);
                link.send(1);
                link.send(2);
            });
            format!("{handled:?}")
        })
    };
    assert_eq!(orders(Fault::LoseReply), ["[1, 2]"]);
    assert_eq!(orders(Fault::Delay), ["[1, 2]", "[2, 1]"]);
    assert_eq!(
        orders(Fault::DuplicateLate),
        ["[1, 2, 1]", "[1, 2, 2]", "[1, 2]"]
    );
}

#[test]
fn two_senders_arrive_in_either_order_and_get_their_own_replies() {
    let orders = results(0, || {
        let peer = Peer::<u8, u8>::new("server");
        let senders = [1, 2].map(|n| {
            let link = peer.link_from("client");
            task::spawn(async move { assert_eq!(link.request(n).await, Ok(n * 10)) })
        });
        let accepted = [(); 2].map(|()| peer.accept_blocking().unwrap());
        let order = format!("{:?}", accepted.each_ref().map(|(n, _)| n));
        for (n, responder) in accepted.into_iter().rev() {
            responder.reply(n * 10);
        }
        for sender in senders {
            task::block_on(sender).unwrap();
        }
        order
    });
    assert_eq!(orders, ["[1, 2]", "[2, 1]"]);
}

#[test]
fn a_partition_cuts_off_one_sender_until_it_heals() {
    racelaw::check(|| {
        let ((), handled) = against_a_server(|peer| {
            let [near, far] = ["near", "far"].map(|name| peer.link_from(name).latency(MS));
            far.send(1);
            peer.partition("far");
            assert_eq!(far.request_blocking(2), Err(Lost));
            assert_eq!(near.request_blocking(3), Ok(0));
            peer.heal("far");
            assert_eq!(far.request_blocking(4), Ok(0));
        });
        assert_eq!(handled, [3, 4]);
    });
}

#[test]
fn an_injected_partition_heals_after_the_outage() {
    let seen = results(1, || {
        let ((), handled) = against_a_server(|peer| {
            let link = peer.link_from("client").outage(5 * MS);
            link.clone().faults(&[Fault::Partition]).send(1);
            for n in [2, 3] {
                thread::sleep(3 * MS);
                link.send(n);
            }
        });
        format!("{handled:?}")
    });
    assert_eq!(seen, ["[1, 2, 3]", "[3]"]);
}

#[test]
fn a_reply_is_lost_if_its_peer_restarts_is_cut_off_or_drops_it() {
    racelaw::check(|| {
        let peer = Peer::<(), ()>::new("server");
        let link = peer.link_from("client");
        let client = thread::spawn(move || link.request_blocking(()));
        let ((), responder) = peer.accept_blocking().unwrap();
        let way = racelaw::choose(3);
        match way {
            0 => peer.restart(),
            1 => peer.partition(responder.sender()),
            _ => {}
        }
        if way < 2 {
            responder.reply(())
        } else {
            drop(responder)
        }
        assert_eq!(client.join().unwrap(), Err(Lost));
    });
}

#[test]
fn a_closed_peer_resets_a_request_and_a_silent_link_says_nothing() {
    racelaw::check(|| {
        let peer = Peer::<(), ()>::new("server");
        peer.close();
        let link = peer.link_from("client");
        assert_eq!(link.request_blocking(()), Err(Lost));
        let waited = task::block_on(time::timeout(MS, link.silent().request(())));
        assert!(waited.is_err());
    });
}

fn resend_until_answered() {
    let resend = |link: Link<u8, u64>| while link.request_blocking(1).is_err() {};
    let faults = [Fault::LoseRequest, Fault::LoseReply];
    let ((), handled) = against_a_server(|peer| resend(peer.link_from("client").faults(&faults)));
    assert_eq!(handled, [1]);
}

#[test]
fn a_failure_shrinks_to_the_one_fault_that_matters_and_replays() {
    let explorer = || Explorer::new().faults(3);
    let outcome = explorer().run(resend_until_answered);
    let failure = outcome.failure().unwrap();
    let trace = failure.to_string();
    assert_eq!(trace.matches("the reply is lost").count(), 1, "{trace}");
    assert!(!trace.contains("the request is lost"), "{trace}");
    let replay = explorer().replay(failure.token(), resend_until_answered);
    assert!(matches!(replay, Replay::Reproduced(_)));
}

#[test]
fn a_request_that_nobody_accepts_does_not_stand_in_the_way_of_a_proof() {
    let outcome = crate::bodies::exhaustive().run(|| {
        let link = Peer::<u8, ()>::new("server").link_from("client");
        let give_up = |link: Link<u8, ()>| task::block_on(time::timeout(MS, link.request(1)));
        let other = thread::spawn({
            let link = link.clone();
            move || give_up(link)
        });
        assert!(give_up(link).is_err());
        assert!(other.join().unwrap().is_err());
    });
    assert_eq!(outcome.verdict(), Verdict::Proved, "{outcome}");
}
