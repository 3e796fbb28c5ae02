//! Looks for an order that explains a history.
//!
//! Invariant: every order that real time allows is tried, and none goes on from a state that
//! has led nowhere. A state lists only the calls that could take effect next, so its cost
//! follows the overlap of the history and not its length.

use std::collections::HashSet;
use std::rc::Rc;

use super::{Effect, Model};

pub(super) const MAX_CALLS: usize = 100_000;
/// Bounds the sizes of all the states of one search, and with them time and memory.
pub(super) const MAX_WORK: usize = 1 << 23;
/// The size of a state besides its pending calls.
const STATE_WORK: usize = 4;
/// Bounds a chain of `Effect::Then`, which a wrong model could make endless.
const MAX_STAGES: u8 = 64;
const NEVER: usize = usize::MAX;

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

#[derive(Debug, thiserror::Error)]
pub(super) enum TooLong {
    #[error(
        "the history has too many orders to check: make fewer than its {0} calls, or fewer at once"
    )]
    Orders(usize),
    #[error("the model takes more than {MAX_STAGES} steps over one call")]
    Stages,
}

/// A call that has begun, and has not taken all of its effect.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Pending<C> {
    index: u32,
    /// What remains of it, after so many steps.
    rest: Option<Rc<(C, u8)>>,
}

#[derive(PartialEq, Eq, Hash)]
struct State<M, C> {
    model: M,
    /// How many calls have begun. Those that are not pending are done.
    begun: usize,
    /// In the order of their returns, since the most urgent is the likeliest to be next.
    pending: Vec<Pending<C>>,
}

impl<M: Model> State<M, M::Call> {
    /// Lets in each call that begins before any pending one returns.
    fn new(model: M, begun: usize, pending: Vec<Pending<M::Call>>, entries: &[Entry<M>]) -> Self {
        let mut state = Self {
            model,
            begun,
            pending,
        };
        while let Some(entry) = entries.get(state.begun)
            && entry.began < state.deadline(entries)
        {
            let returned = entry.returned.unwrap_or(NEVER);
            let is_earlier = |other: &Pending<_>| other.returned(entries) <= returned;
            let place = state.pending.partition_point(is_earlier);
            let index = state.begun as u32;
            state.pending.insert(place, Pending { index, rest: None });
            state.begun += 1;
        }
        state
    }

    fn deadline(&self, entries: &[Entry<M>]) -> usize {
        let first = self.pending.first();
        first.map_or(NEVER, |first| first.returned(entries))
    }

    /// The state after one step of the pending call at `place`, if that agrees with the history.
    fn after(
        &self,
        place: usize,
        entries: &[Entry<M>],
        observe: &mut impl FnMut(usize, [&M; 2], &Effect<M>),
    ) -> Result<Option<Self>, TooLong> {
        let index = self.pending[place].index as usize;
        let (call, stages) = match self.pending[place].rest.as_deref() {
            Some((rest, stages)) => (rest, *stages),
            None => (&entries[index].call, 0),
        };
        let mut model = self.model.clone();
        let effect = model.apply(call);
        observe(index, [&self.model, &model], &effect);
        let real = entries[index].reply.as_ref();
        let rest = match effect {
            Effect::Reply(reply) if real.is_none_or(|real| *real == reply) => None,
            Effect::Reply(_) | Effect::Wait => return Ok(None),
            Effect::Then(_) if stages == MAX_STAGES => return Err(TooLong::Stages),
            Effect::Then(rest) => Some(Rc::new((rest, stages + 1))),
        };
        let mut pending = Vec::with_capacity(self.pending.len() + 2);
        pending.extend_from_slice(&self.pending);
        match rest {
            Some(_) => pending[place].rest = rest,
            None => drop(pending.remove(place)),
        }
        Ok(Some(Self::new(model, self.begun, pending, entries)))
    }
}

impl<C> Pending<C> {
    fn returned<M: Model>(&self, entries: &[Entry<M>]) -> usize {
        entries[self.index as usize].returned.unwrap_or(NEVER)
    }
}

/// Whether some order explains `entries`, which are in the order in which they began.
///
/// It spends `work`. `observe` is given each step tried: the call, the model on either side, and the effect.
pub(super) fn explains<M: Model>(
    initial: &M,
    entries: &[Entry<M>],
    work: &mut usize,
    mut observe: impl FnMut(usize, [&M; 2], &Effect<M>),
) -> Result<bool, TooLong> {
    // Each state on the way here, with how many of its pending calls have been tried.
    let mut way = vec![(State::new(initial.clone(), 0, Vec::new(), entries), 0)];
    let (mut dead_ends, mut furthest_dead_end) = (HashSet::new(), 0);
    while let Some((state, tried)) = way.last_mut() {
        if state.deadline(entries) == NEVER {
            return Ok(true);
        }
        if *tried == state.pending.len() {
            furthest_dead_end = state.begun.max(furthest_dead_end);
            dead_ends.extend(way.pop().map(|(state, _)| state));
            continue;
        }
        let next = state.after(*tried, entries, &mut observe)?;
        *tried += 1;
        if let Some(next) = next
            && (next.begun > furthest_dead_end || !dead_ends.contains(&next))
        {
            let left = work.checked_sub(STATE_WORK + next.pending.len());
            *work = left.ok_or(TooLong::Orders(entries.len()))?;
            way.push((next, 0));
        }
    }
    Ok(false)
}
