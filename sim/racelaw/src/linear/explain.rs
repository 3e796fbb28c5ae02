//! Cuts an unexplained history down, and draws it.
//!
//! Invariant: every cut only makes the history easier to explain, so what is
//! shown is itself a fault of the system and no artefact of the cutting. In
//! particular no call that changes the model is left out without a word.

use std::fmt::Write;

use super::search::{self, Entry, MAX_WORK};
use super::{Effect, Model};

/// A longer history is listed with numbers in place of bars.
const MAX_DRAWN_EVENTS: usize = 40;
/// Of a longer one only the latest calls are listed.
const MAX_LISTED_CALLS: usize = 100;
/// More replies than this are of no use to a reader.
const MAX_REPLIES: usize = 4;
/// The work of all the cuts together. When it is spent, the history stays as it is.
const MAX_CUTTING_WORK: usize = 4 * MAX_WORK;
/// What one cut may cost: this many times the search that failed, or else the floor.
const CUT_ALLOWANCE: (usize, usize) = (16, 1 << 18);

/// What a search that failed saw of one call.
#[derive(Clone)]
struct Seen<M: Model> {
    /// It changed the model, or had to wait for it.
    matters: bool,
    replies: Vec<M::Reply>,
}

/// Describes a history whose search failed after `work`.
pub(super) fn failure<M: Model>(initial: &M, entries: &[Entry<M>], work: usize) -> String {
    let allowance = (CUT_ALLOWANCE.0 * work).clamp(CUT_ALLOWANCE.1, MAX_WORK);
    let mut left = MAX_CUTTING_WORK;
    let mut still_fails = |entries: &[Entry<M>]| {
        let given = allowance.min(left);
        let mut unspent = given;
        let explained = search::explains(initial, entries, &mut unspent, |_, _, _| ());
        left -= given - unspent;
        matches!(explained, Ok(false))
    };

    let mut returns: Vec<usize> = entries.iter().filter_map(|entry| entry.returned).collect();
    returns.sort_unstable();
    let first_bad = returns.partition_point(|&moment| !still_fails(&until(entries, moment)));
    let moment = returns[first_bad.min(returns.len() - 1)];
    let real = until(entries, moment);

    // Replies are forgotten by halves, so that a long history takes few searches.
    let mut relaxed = real.clone();
    let mut spans = Vec::from_iter(Some(0..real.len()));
    while let Some(span) = spans.pop() {
        for entry in &mut relaxed[span.clone()] {
            entry.reply = None;
        }
        if !still_fails(&relaxed) {
            relaxed[span.clone()].clone_from_slice(&real[span.clone()]);
            let middle = span.start.midpoint(span.end);
            if middle > span.start {
                spans.extend([middle..span.end, span.start..middle]);
            }
        }
    }
    match survey(initial, &relaxed) {
        Some(seen) => draw(&real, &relaxed, &seen, moment),
        None => "no order of the calls explains their replies".to_owned(),
    }
}

/// All that the model makes of each call, if nothing explains the history.
fn survey<M: Model>(initial: &M, entries: &[Entry<M>]) -> Option<Vec<Seen<M>>> {
    let (matters, replies) = (false, Vec::new());
    let mut calls = vec![Seen::<M> { matters, replies }; entries.len()];
    let observe = |index: usize, [before, after]: [&M; 2], effect: &Effect<M>| {
        let seen = &mut calls[index];
        seen.matters |= before != after || !matches!(effect, Effect::Reply(_));
        if let Effect::Reply(reply) = effect
            && seen.replies.len() <= MAX_REPLIES
            && !seen.replies.contains(reply)
        {
            seen.replies.push(reply.clone());
        }
    };
    let explained = search::explains(initial, entries, &mut { MAX_WORK }, observe);
    matches!(explained, Ok(false)).then_some(calls)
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
    seen: &[Seen<M>],
    moment: usize,
) -> String {
    let is_last = |index: usize| real[index].returned == Some(moment);
    let is_shown =
        |&index: &usize| is_last(index) || relaxed[index].reply.is_some() || seen[index].matters;
    let mut shown: Vec<usize> = (0..real.len()).filter(is_shown).collect();
    let all = shown.len();
    let first_listed = shown[all.saturating_sub(MAX_LISTED_CALLS)];
    shown.retain(|&index| index >= first_listed || is_last(index));
    let times = shown
        .iter()
        .flat_map(|&index| [Some(real[index].began), real[index].returned]);
    let mut events: Vec<usize> = times.flatten().collect();
    events.sort_unstable();
    let rank = |time: usize| events.partition_point(|&event| event < time);

    let mut text = match all - shown.len() {
        0 => String::new(),
        earlier => format!("\n  ({earlier} earlier calls are not listed)"),
    };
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
            text.push_str(&expected(&seen[index], real[index].reply.as_ref()));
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
    if seen.replies.len() > MAX_REPLIES || seen.replies.iter().any(|reply| Some(reply) == real) {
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
