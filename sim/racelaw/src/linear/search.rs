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
    returned: usize,
    index: usize,
    /// What remains of it, after so many steps.
    rest: Option<Rc<(C, u8)>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct State<M, C> {
    model: M,
    /// How many calls have begun. Those that are not pending are done.
    begun: usize,
    /// In the order of their returns, since the most urgent is the likeliest to be next.
    pending: Vec<Pending<C>>,
}

/// What takes a state back by one step, which was of the pending call at `place`.
struct Undo<M, C> {
    model: M,
    begun: usize,
    place: usize,
    call: Pending<C>,
}

impl<M: Model> State<M, M::Call> {
    fn deadline(&self) -> usize {
        self.pending.first().map_or(NEVER, |first| first.returned)
    }

    /// Lets in each call that begins before any pending one returns.
    fn admit(&mut self, entries: &[Entry<M>]) {
        while let Some(entry) = entries.get(self.begun)
            && entry.began < self.deadline()
        {
            let (returned, index, rest) = (entry.returned.unwrap_or(NEVER), self.begun, None);
            let place = self
                .pending
                .partition_point(|other| other.returned <= returned);
            self.pending.insert(
                place,
                Pending {
                    returned,
                    index,
                    rest,
                },
            );
            self.begun += 1;
        }
    }

    /// Takes one step of the pending call at `place`, if that agrees with the history.
    fn advance(
        &mut self,
        place: usize,
        entries: &[Entry<M>],
        observe: &mut impl FnMut(usize, [&M; 2], &Effect<M>),
    ) -> Result<Option<Undo<M, M::Call>>, TooLong> {
        let index = self.pending[place].index;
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
        let call = self.pending.remove(place);
        if rest.is_some() {
            self.pending.insert(place, Pending { rest, ..call });
        }
        let (model, begun) = (std::mem::replace(&mut self.model, model), self.begun);
        self.admit(entries);
        Ok(Some(Undo {
            model,
            begun,
            place,
            call,
        }))
    }

    /// Goes back, and gives the place of the next call to try.
    fn retreat(&mut self, undo: Undo<M, M::Call>) -> usize {
        (self.model, self.begun) = (undo.model, undo.begun);
        let is_untouched =
            |call: &Pending<_>| call.index < undo.begun && call.index != undo.call.index;
        self.pending.retain(is_untouched);
        self.pending.insert(undo.place, undo.call);
        undo.place + 1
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
    let mut state = State {
        model: initial.clone(),
        begun: 0,
        pending: Vec::new(),
    };
    state.admit(entries);
    let (mut way_back, mut place) = (Vec::with_capacity(entries.len()), 0);
    let (mut dead_ends, mut furthest_dead_end) = (HashSet::new(), 0);
    while state.deadline() != NEVER {
        if place == state.pending.len() {
            let Some(undo) = way_back.pop() else {
                return Ok(false);
            };
            furthest_dead_end = state.begun.max(furthest_dead_end);
            dead_ends.insert(state.clone());
            place = state.retreat(undo);
            continue;
        }
        place = match state.advance(place, entries, &mut observe)? {
            None => place + 1,
            Some(undo) if state.begun <= furthest_dead_end && dead_ends.contains(&state) => {
                state.retreat(undo)
            }
            Some(undo) => {
                let left = work.checked_sub(STATE_WORK + state.pending.len());
                *work = left.ok_or(TooLong::Orders(entries.len()))?;
                way_back.push(undo);
                0
            }
        };
    }
    Ok(true)
}
