//! What a law declares and counts, wherever it runs.
//!
//! Invariant: a situation that never happens makes a law inconclusive on every
//! backend. The engine keeps that account for its own schedules, and the ledger
//! here keeps it for a part that runs without the engine.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use racelaw_protocol::{Count, PartResult, Verdict};

static LEDGER: OnceLock<Mutex<Ledger>> = OnceLock::new();

#[derive(Default)]
struct Ledger {
    happened: BTreeMap<String, bool>,
    counts: BTreeMap<String, (u64, u64)>,
}

fn ledger() -> Option<MutexGuard<'static, Ledger>> {
    LEDGER
        .get()
        .map(|ledger| ledger.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Declares a situation that the law depends on. The law is inconclusive unless
/// `condition` is true in at least one schedule.
pub fn sometimes(label: &str, condition: bool) {
    match ledger() {
        Some(mut ledger) => *ledger.happened.entry(label.to_owned()).or_default() |= condition,
        None => racelaw_engine::ops::sometimes(label, condition),
    }
}

/// Records a number. Reports show the least and the most over all schedules.
pub fn count(label: &str, n: u64) {
    match ledger() {
        Some(mut ledger) => {
            let (least, most) = ledger.counts.entry(label.to_owned()).or_insert((n, n));
            (*least, *most) = (n.min(*least), n.max(*most));
        }
        None => racelaw_engine::ops::count(label, n),
    }
}

/// The label of a situation, made once for each name and not once in each schedule.
pub(super) fn label(prefix: &'static str, name: &'static str) -> &'static str {
    type Labels = BTreeMap<(&'static str, &'static str), &'static str>;
    thread_local!(static LABELS: RefCell<Labels> = const { RefCell::new(Labels::new()) });
    LABELS.with_borrow_mut(|labels| {
        let label = labels.entry((name, prefix));
        *label.or_insert_with(|| format!("{prefix} `{name}`").leak())
    })
}

/// Keeps the account here for the rest of this process.
pub(crate) fn open_ledger() {
    LEDGER.get_or_init(Mutex::default);
}

/// `result` with the ledger's counts, or inconclusive if a situation never happened.
pub(crate) fn settle(mut result: PartResult) -> PartResult {
    let Some(ledger) = ledger() else {
        return result;
    };
    let counts = ledger.counts.iter();
    result.counts = counts
        .map(|(label, &(least, most))| Count {
            label: label.clone(),
            least,
            most,
        })
        .collect();
    let missed = ledger.happened.iter().find(|(_, happened)| !**happened);
    if let Some((label, _)) = missed.filter(|_| result.verdict.holds()) {
        result.verdict = Verdict::Inconclusive;
        result.reason = Some(format!("never happened: {label:?}"));
    }
    result
}
