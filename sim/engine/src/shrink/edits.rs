//! Edits that tend to keep a failure and lose its noise, tried from coarse to fine.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Shrinker;
use super::segments::{Follower, Outline};
use crate::schedulers::{Dice, Fair};

/// Changes the items of an outline that fall in a range. Says whether there was anything to change.
type Edit = fn(&mut Outline, Range<usize>) -> bool;

/// Puts each task's stretches together, where the first or the last of them was.
fn gather(outline: &mut Outline, range: Range<usize>, at_first: bool) -> bool {
    let window = &mut outline.segments[range];
    let mut places = BTreeMap::new();
    for (index, segment) in window.iter().enumerate() {
        let place = places.entry(segment.task).or_insert(index);
        *place = if at_first { *place } else { index };
    }
    window.sort_by_key(|segment| places[&segment.task]);
    places.len() < window.len()
}

/// Moves the rest of a task's next stretch up to this one, or this one down to that.
fn merge_with_next(outline: &mut Outline, index: usize, upwards: bool) -> bool {
    let task = outline.segments[index].task;
    let Some(next) =
        (index + 1..outline.segments.len()).find(|&next| outline.segments[next].task == task)
    else {
        return false;
    };
    let (from, to) = if upwards {
        (next, index)
    } else {
        (index, next)
    };
    outline.segments[to].steps += std::mem::take(&mut outline.segments[from].steps);
    true
}

fn tasks(outline: &Outline) -> Vec<u64> {
    let mut tasks: Vec<u64> = outline
        .segments
        .iter()
        .map(|segment| segment.task)
        .collect();
    tasks.sort_unstable();
    tasks.dedup();
    tasks
}

const POSTPONE_TASKS: Edit = |outline, range| {
    let postponed = tasks(outline)[range].to_vec();
    outline
        .segments
        .retain(|segment| postponed.binary_search(&segment.task).is_err());
    true
};

const ZERO_VALUES: Edit = |outline, range| {
    outline.values[range]
        .iter_mut()
        .fold(false, |any, (_, value)| (std::mem::take(value) != 0) | any)
};

const LOWER_VALUE: Edit = |outline, range| {
    let (_, value) = &mut outline.values[range.start];
    *value /= 2;
    *value > 0
};

const ON_WINDOWS: [Edit; 3] = [
    |outline, range| gather(outline, range, true),
    |outline, range| gather(outline, range, false),
    |outline, range| outline.segments.drain(range).count() > 0,
];

const ON_SEGMENTS: [Edit; 4] = [
    |outline, range| merge_with_next(outline, range.start, true),
    |outline, range| merge_with_next(outline, range.start, false),
    // Let the task run on until it must wait.
    |outline, range| {
        outline.segments[range.start].steps = u32::MAX / 2;
        true
    },
    |outline, range| {
        outline.segments[range.start].steps /= 2;
        outline.segments[range.start].steps > 0
    },
];

impl Shrinker<'_> {
    pub(super) fn edit(&mut self) {
        loop {
            let before = self.score;
            self.at_every_size(|outline| outline.values.len(), &[ZERO_VALUES]);
            self.at_every_size(|outline| outline.segments.len(), &ON_WINDOWS);
            self.at_every_size(|outline| tasks(outline).len(), &[POSTPONE_TASKS]);
            self.sweep(|outline| outline.segments.len(), 1, &ON_SEGMENTS);
            self.sweep(|outline| outline.values.len(), 1, &[LOWER_VALUE]);
            if self.score == before {
                return;
            }
        }
    }

    fn at_every_size(&mut self, count: fn(&Outline) -> usize, edits: &[Edit]) {
        let mut size = count(&Outline::of(&self.best));
        while size > 0 {
            self.sweep(count, size, edits);
            size = (size / 2).min(count(&Outline::of(&self.best)));
        }
    }

    /// Tries the edits on each run of `size` items in turn.
    fn sweep(&mut self, count: fn(&Outline) -> usize, size: usize, edits: &[Edit]) {
        let mut outline = Outline::of(&self.best);
        let mut start = 0;
        while start < count(&outline) && self.can_go_on() {
            let range = start..(start + size).min(count(&outline));
            let improved = edits.iter().any(|edit| {
                let mut candidate = outline.clone();
                edit(&mut candidate, range.clone())
                    && self
                        .attempt(Fair::new(Follower::new(&candidate), Dice::fixed(u32::MAX)))
                        .0
            });
            if improved {
                outline = Outline::of(&self.best);
            } else {
                start += size;
            }
        }
    }
}
