//! The reference counts of an `Arc`, as an object of the schedule.
//!
//! Invariant: an allocation is known by its address, and every new one replaces the entry
//! at its address, so which addresses the allocator reuses never shows in a schedule.

use std::collections::BTreeMap;
use std::panic::Location;
use std::rc::Rc;

use racelaw_engine::ops::{self, Identity, Noun, OpKind, Site};

use crate::per_schedule::PerSchedule;

type Table = BTreeMap<usize, Rc<Counts>>;

std::thread_local!(static COUNTS: PerSchedule<Table> = PerSchedule::default());

struct Counts {
    identity: Identity,
    origin: Site,
}

#[track_caller]
fn new_counts() -> Counts {
    Counts {
        identity: Identity::new(""),
        origin: Location::caller(),
    }
}

fn with_table<R>(action: impl FnOnce(&mut Table) -> R) -> Option<R> {
    // A real thread may drop an `Arc` after its thread-locals have gone.
    ops::is_simulated().then(|| COUNTS.with(|table| table.with(action)))?
}

/// Starts the counts of a new allocation.
#[track_caller]
pub(super) fn begin(address: usize) {
    let counts = new_counts();
    with_table(|table| table.insert(address, Rc::new(counts)));
}

/// Takes a step on the counts. A destructor has no place of its own, and gives `None` for the `Arc`'s origin.
#[track_caller]
pub(super) fn step(address: usize, kind: OpKind, site: Option<Site>) {
    let unknown = new_counts();
    let find = |table: &mut Table| {
        let entry = table.entry(address);
        entry.or_insert_with(|| Rc::new(unknown)).clone()
    };
    if let Some(counts) = with_table(find) {
        let (changes, site) = (kind != OpKind::Load, site.unwrap_or(counts.origin));
        ops::step(&counts.identity, Noun::Object, kind, changes, site);
    } else {
        ops::refuse_stray(kind, site.unwrap_or(Location::caller()));
    }
}

/// Takes a step on behalf of the caller.
#[track_caller]
pub(super) fn step_here(address: usize, kind: OpKind) {
    step(address, kind, Some(Location::caller()));
}

/// Takes a step that reads the strong and the weak count.
#[track_caller]
pub(super) fn read(address: usize, counts: impl FnOnce() -> (usize, usize)) -> (usize, usize) {
    step_here(address, OpKind::Load);
    let (strong, weak) = counts();
    ops::saw((strong as u64) << 32 | weak as u64);
    ops::describe_result(|| format!("{strong} strong and {weak} weak references"));
    (strong, weak)
}
