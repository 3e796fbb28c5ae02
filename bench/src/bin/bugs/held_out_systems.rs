//! Programs that no strategy is tuned on: bugs known from servers, databases and runtimes.
//!
//! Invariant: one that has guided a change to a scheduler moves to the tuning set.

use bench::programs::Program;

use super::held_out::work;
use super::sync::Mutex;
use super::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use super::together;

pub const ALL: &[Program] = &[
    ("a descriptor closed twice, 8 tasks", double_close),
    ("an unchecked hazard pointer, 3 tasks", unchecked_hazard),
    ("a replication log out of order, 20 tasks", diverged_replica),
    ("an identifier issued twice, 4 tasks", repeated_identifier),
    ("a message stranded in a mailbox, 4 tasks", stranded_message),
    ("a carry late in a split counter, 2 tasks", torn_carry),
];

/// Two tasks hang up one connection, and the second close hits whoever was given its descriptor since.
fn double_close() {
    let owners = std::array::from_fn::<_, 8, _>(|descriptor| (descriptor == 0).then_some(0));
    let process = (
        Mutex::new(owners),
        AtomicBool::new(true),
        AtomicUsize::new(0),
    );
    together(8, process, |(owners, connected, bytes), task| {
        work(bytes, [2, 7][task % 2]);
        if task < 2 {
            if connected.load(SeqCst) {
                owners.lock().unwrap()[0] = None;
                connected.store(false, SeqCst);
            }
            return;
        }
        let mut table = owners.lock().unwrap();
        let descriptor = table.iter().take_while(|owner| owner.is_some()).count();
        table[descriptor] = Some(task);
        drop(table);
        work(bytes, 2);
        let owner = owners.lock().unwrap()[descriptor].take();
        assert!(owner == Some(task), "bug: another task closed this file");
    });
}

/// A reader announces its node, and does not look whether that is still the current one.
fn unchecked_hazard() {
    const NO_NODE: usize = usize::MAX;
    let list = (
        [0; 2].map(AtomicUsize::new),
        [NO_NODE; 2].map(AtomicUsize::new),
        [false; 2].map(AtomicBool::new),
    );
    together(3, list, |([current, operations], hazards, freed), task| {
        if task == 2 {
            work(operations, 15);
            let old = current.swap(1, SeqCst);
            if hazards.iter().all(|hazard| hazard.load(SeqCst) != old) {
                freed[old].store(true, SeqCst);
            }
            return;
        }
        for _ in 0..4 {
            let node = current.load(SeqCst);
            hazards[task].store(node, SeqCst);
            assert!(!freed[node].load(SeqCst), "bug: a freed node was read");
            hazards[task].store(NO_NODE, SeqCst);
            work(operations, 2);
        }
    });
}

/// A write is logged after its row is unlocked. Only two of the clients write the same row.
fn diverged_replica() {
    let database = (
        [0; 19].map(Mutex::new),
        Mutex::new(Vec::new()),
        AtomicUsize::new(0),
    );
    let database = together(20, database, |(rows, log, parsed), client| {
        let row = if client == 19 { 6 } else { client };
        work(parsed, client / 2);
        *rows[row].lock().unwrap() = client;
        log.lock().unwrap().push((row, client));
    });
    let mut replica = [0; 19];
    for &(row, value) in database.1.lock().unwrap().iter() {
        replica[row] = value;
    }
    let primary = database.0.each_ref().map(|row| *row.lock().unwrap());
    assert!(
        replica == primary,
        "bug: the replica differs from the primary"
    );
}

/// A new epoch and its serial's restart are separate lock sections, so a serial between them comes again.
fn repeated_identifier() {
    let issuer = (
        Mutex::new((0, 0)),
        Mutex::new(Vec::new()),
        AtomicUsize::new(0),
    );
    together(4, issuer, |(next, issued, synced), task| {
        if task == 0 {
            work(synced, 30);
            next.lock().unwrap().0 += 1;
            next.lock().unwrap().1 = 0;
            return;
        }
        for _ in 0..4 {
            let mut next = next.lock().unwrap();
            next.1 += 1;
            let identifier = *next;
            drop(next);
            let mut issued = issued.lock().unwrap();
            let is_new = !issued.contains(&identifier);
            issued.push(identifier);
            drop(issued);
            assert!(is_new, "bug: an identifier was issued twice");
        }
    });
}

/// The sender that runs an actor puts it to sleep with a load and a store, which can erase a wake-up.
fn stranded_message() {
    const IDLE: usize = 0;
    const RUNNING: usize = 1;
    const WOKEN: usize = 2;
    let actor = [IDLE, 0, 0].map(AtomicUsize::new);
    let actor = together(4, actor, |[state, mailbox, encoded], sender| {
        for _ in 0..3 {
            work(encoded, [1, 2, 5, 7][sender]);
            mailbox.fetch_add(1, SeqCst);
            if state.swap(WOKEN, SeqCst) == IDLE {
                loop {
                    state.store(RUNNING, SeqCst);
                    mailbox.store(0, SeqCst);
                    if state.load(SeqCst) == RUNNING {
                        break;
                    }
                }
                state.store(IDLE, SeqCst);
            }
        }
    });
    assert!(actor[1].load(SeqCst) == 0, "bug: an idle actor has mail");
}

/// The low half wraps a step before the high half grows, so reading the high half twice is not enough.
fn torn_carry() {
    together(
        2,
        [0; 3].map(AtomicUsize::new),
        |[high, low, reports], task| {
            if task == 0 {
                for count in 1..=70 {
                    low.store(count % 64, SeqCst);
                    if count == 64 {
                        high.store(1, SeqCst);
                    }
                }
                return;
            }
            let mut latest = 0;
            for _sample in 0..6 {
                work(reports, 7);
                let (upper, lower) = (high.load(SeqCst), low.load(SeqCst));
                if high.load(SeqCst) == upper {
                    let count = upper * 64 + lower;
                    assert!(count >= latest, "bug: a counter ran backwards");
                    latest = count;
                }
            }
        },
    );
}
