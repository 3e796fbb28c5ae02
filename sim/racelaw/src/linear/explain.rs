//! Cuts an unexplained history down, and draws it.
//!
//! Invariant: every cut only makes the history easier to explain, so what is
//! shown is itself a fault of the system and no artefact of the cutting. In
//! particular no call that changes the model is left out.

use std::fmt::Write;

use super::Model;
use super::search::{self, Entry, Findings, Seen};

/// A longer history is listed with numbers in place of bars.
const MAX_DRAWN_EVENTS: usize = 40;

pub(super) fn failure<M: Model>(initial: &M, entries: &[Entry<M>]) -> String {
    let fails = |entries: &[Entry<M>]| {
        search::run(initial, entries)
            .ok()
            .filter(|found| !found.is_explained)
    };

    let mut returns: Vec<usize> = entries.iter().filter_map(|entry| entry.returned).collect();
    returns.sort_unstable();
    let first_bad = returns.partition_point(|&moment| fails(&until(entries, moment)).is_none());
    let moment = returns[first_bad.min(returns.len() - 1)];
    let real = until(entries, moment);

    let mut relaxed = real.clone();
    for index in 0..relaxed.len() {
        let reply = relaxed[index].reply.take();
        if reply.is_some() && fails(&relaxed).is_none() {
            relaxed[index].reply = reply;
        }
    }
    let Some(found) = fails(&relaxed) else {
        return "no order of the calls explains their replies".to_owned();
    };
    draw(&real, &relaxed, &found, moment)
}

/// The history as it stood at `moment`.
fn until<M: Model>(entries: &[Entry<M>], moment: usize) -> Vec<Entry<M>> {
    let begun = entries.iter().filter(|entry| entry.began < moment).cloned();
    let cut = |entry: Entry<M>| match entry.returned {
        Some(returned) if returned <= moment => entry,
        _ => Entry {
            returned: None,
            reply: None,
            ..entry
        },
    };
    begun.map(cut).collect()
}

fn draw<M: Model>(
    real: &[Entry<M>],
    relaxed: &[Entry<M>],
    found: &Findings<M>,
    moment: usize,
) -> String {
    let is_last = |index: usize| real[index].returned == Some(moment);
    let is_shown = |&index: &usize| {
        is_last(index) || relaxed[index].reply.is_some() || found.calls[index].matters
    };
    let shown: Vec<usize> = (0..real.len()).filter(is_shown).collect();
    let times = shown
        .iter()
        .flat_map(|&index| [Some(real[index].began), real[index].returned]);
    let mut events: Vec<usize> = times.flatten().collect();
    events.sort_unstable();
    let rank = |time: usize| events.partition_point(|&event| event < time);

    let mut text = String::new();
    for &index in &shown {
        let Entry {
            call,
            began,
            returned,
            reply,
        } = &real[index];
        let span = span(rank(*began), returned.map(rank), events.len());
        let reply = reply
            .as_ref()
            .map_or("has not returned".to_owned(), |reply| {
                format!("returns {reply:?}")
            });
        let mark = if relaxed[index].reply.is_some() {
            '*'
        } else {
            ' '
        };
        let _ = write!(text, "\n  {span}  {mark} {call:?} {reply}");
        if is_last(index) {
            text.insert_str(
                0,
                &format!("no order of the calls explains why {call:?} {reply}\n"),
            );
            text.push_str(&expected(&found.calls[index], real[index].reply.as_ref()));
        }
    }
    text + "\n\n  Time runs to the right. The replies marked * cannot all be right."
}

fn span(began: usize, returned: Option<usize>, events: usize) -> String {
    if events > MAX_DRAWN_EVENTS {
        let returned = returned
            .map(|rank| (rank + 1).to_string())
            .unwrap_or_default();
        return format!("{:>4}..{returned:<4}", began + 1);
    }
    let (end, last) = returned.map_or((events - 1, '-'), |rank| (rank, '|'));
    let bar = format!(
        "{}|{}{last}",
        "  ".repeat(began),
        "-".repeat(2 * (end - began) - 1)
    );
    format!("{bar:<width$}", width = 2 * events - 1)
}

/// What the model says instead, where that is few replies and never the real one.
fn expected<M: Model>(seen: &Seen<M>, real: Option<&M::Reply>) -> String {
    if seen.replies.len() > Seen::<M>::MAX_REPLIES
        || seen.replies.iter().any(|reply| Some(reply) == real)
    {
        return String::new();
    }
    let mut replies: Vec<String> = seen
        .replies
        .iter()
        .map(|reply| format!("{reply:?}"))
        .collect();
    replies.sort();
    match replies.is_empty() {
        true => "    <- the model would still be waiting".to_owned(),
        false => format!("    <- the model returns {}", replies.join(" or ")),
    }
}
