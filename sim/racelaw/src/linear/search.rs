//! Looks for an order that explains a history.
//!
//! Invariant: every order that real time allows is tried, and each state of the
//! model is expanded once for each set of calls that led to it.

use std::collections::HashSet;
use std::rc::Rc;

use super::{Effect, Model};

pub(super) const MAX_CALLS: usize = 1024;
/// Bounds states times calls, and with it time and memory.
const MAX_WORK: usize = 1 << 23;
/// Bounds a chain of `Effect::Then`, which a wrong model could make endless.
const MAX_STAGES: u8 = 64;

/// One call. Its times are ranks among the beginnings and returns of its history.
#[derive(Clone)]
pub(super) struct Entry<M: Model> {
    pub call: M::Call,
    pub began: usize,
    /// A call that never returned need not take effect.
    pub returned: Option<usize>,
    /// With none, any reply will do.
    pub reply: Option<M::Reply>,
}

pub(super) struct Findings<M: Model> {
    pub is_explained: bool,
    /// For each call, what the search saw of it. It saw everything only if nothing explains the history.
    pub calls: Vec<Seen<M>>,
}

#[derive(Clone)]
pub(super) struct Seen<M: Model> {
    /// It changed the model, or had to wait for it.
    pub matters: bool,
    pub replies: Vec<M::Reply>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum TooLong {
    #[error(
        "the history has too many orders to check: make fewer than its {0} calls, or fewer at once"
    )]
    Orders(usize),
    #[error("the model takes more than {MAX_STAGES} steps over one call")]
    Stages,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Progress<C> {
    Fresh,
    /// What remains of the call, after this many steps.
    Partway(Rc<C>, u8),
    Done,
}

/// `entries` are in the order in which they began.
pub(super) fn run<M: Model>(initial: &M, entries: &[Entry<M>]) -> Result<Findings<M>, TooLong> {
    let mut calls = vec![
        Seen {
            matters: false,
            replies: Vec::new()
        };
        entries.len()
    ];
    let start = Rc::new((initial.clone(), vec![Progress::Fresh; entries.len()]));
    let mut known = HashSet::from([start.clone()]);
    let mut open = vec![start];
    while let Some(node) = open.pop() {
        let (model, progress) = &*node;
        let unfinished = || {
            entries
                .iter()
                .enumerate()
                .filter(|(index, _)| progress[*index] != Progress::Done)
        };
        let Some(deadline) = unfinished().filter_map(|(_, entry)| entry.returned).min() else {
            return Ok(Findings {
                is_explained: true,
                calls,
            });
        };
        for (index, entry) in unfinished().take_while(|(_, entry)| entry.began < deadline) {
            let (call, stages) = match &progress[index] {
                Progress::Partway(rest, stages) => (&**rest, *stages),
                _ => (&entry.call, 0),
            };
            let (mut next, seen) = (model.clone(), &mut calls[index]);
            let effect = next.apply(call);
            seen.matters |= next != *model || !matches!(effect, Effect::Reply(_));
            let advanced = match effect {
                Effect::Wait => continue,
                Effect::Then(_) if stages == MAX_STAGES => return Err(TooLong::Stages),
                Effect::Then(rest) => Progress::Partway(Rc::new(rest), stages + 1),
                Effect::Reply(reply) => {
                    let agrees = entry.reply.as_ref().is_none_or(|real| *real == reply);
                    seen.remember(reply);
                    if !agrees {
                        continue;
                    }
                    Progress::Done
                }
            };
            let mut progress = progress.clone();
            progress[index] = advanced;
            let next = Rc::new((next, progress));
            if known.insert(next.clone()) {
                open.push(next);
            }
        }
        if known.len() * entries.len() > MAX_WORK {
            return Err(TooLong::Orders(entries.len()));
        }
    }
    Ok(Findings {
        is_explained: false,
        calls,
    })
}

impl<M: Model> Seen<M> {
    /// More replies than this are of no use to a reader.
    pub const MAX_REPLIES: usize = 4;

    fn remember(&mut self, reply: M::Reply) {
        if self.replies.len() <= Self::MAX_REPLIES && !self.replies.contains(&reply) {
            self.replies.push(reply);
        }
    }
}
