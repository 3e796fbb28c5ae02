//! Ranks: a scheduler that prefers some tasks finds the best enabled one in logarithmic time.
//!
//! Invariant: once any task has a rank, the ready set and each queue are heaps with the highest
//! rank first, and a queue has the rank of its first task. Until then they cost nothing.

use super::ready::Entry;
use super::{Status, World};
use crate::op::TaskId;

impl World {
    /// Every task starts with rank 0.
    #[inline]
    pub fn set_rank(&mut self, id: TaskId, rank: u64) {
        self.ready.ranked = true;
        self[id].rank = rank;
        let slot = self[id].slot as usize;
        match self[id].status {
            Status::Ready => self.settle_entry(slot),
            Status::Queued => {
                let queue = self.queue_of(id);
                self.settle_queued(queue, slot);
            }
            Status::Blocked | Status::Stalled | Status::Finished => {}
        }
    }

    /// The task of highest rank that can run.
    #[inline(always)]
    pub fn best_enabled(&mut self) -> Option<TaskId> {
        loop {
            if let Some(enabled) = self.enabled_at(0, |_| 0)? {
                return Some(enabled);
            }
        }
    }

    /// Restores the order of the ready set after the entry at `slot` changed.
    #[inline(never)]
    pub(super) fn settle_entry(&mut self, slot: usize) {
        let (tasks, lists) = (&self.tasks, &self.ready.lists);
        let rank = |entry: Entry| {
            let task = entry
                .task()
                .or_else(|| lists[entry.queue()].tasks.first().copied());
            task.map_or(0, |task| tasks[task.index()].rank)
        };
        let end = sift(&mut self.ready.entries, slot, rank);
        for slot in path(slot, end) {
            self.note_slot(slot);
        }
    }

    /// The same for a queue, whose own rank may change with that.
    #[inline(never)]
    pub(super) fn settle_queued(&mut self, queue: usize, slot: usize) {
        let queue = &mut self.ready.lists[queue];
        let rank = |task: TaskId| self.tasks[task.index()].rank;
        let end = sift(&mut queue.tasks, slot, rank);
        for slot in path(slot, end) {
            self.tasks[queue.tasks[slot].index()].slot = slot as u32;
        }
        if let Some(slot) = queue.slot {
            self.settle_entry(slot as usize);
        }
    }
}

/// Moves the item at `from`, if there is one, to its place in a heap. Gives that place.
///
/// The standard library's heap cannot reorder or remove an item in the middle.
#[inline(always)]
fn sift<T: Copy>(heap: &mut [T], from: usize, rank: impl Fn(T) -> u64) -> usize {
    let mut slot = from;
    if let Some(own) = heap.get(from).map(|&item| rank(item)) {
        while slot > 0 && rank(heap[parent(slot)]) < own {
            heap.swap(slot, parent(slot));
            slot = parent(slot);
        }
        while slot >= from && 2 * slot + 1 < heap.len() {
            let (left, right) = (2 * slot + 1, (2 * slot + 2).min(heap.len() - 1));
            let (left_rank, right_rank) = (rank(heap[left]), rank(heap[right]));
            if left_rank.max(right_rank) <= own {
                break;
            }
            let child = if right_rank > left_rank { right } else { left };
            heap.swap(slot, child);
            slot = child;
        }
    }
    slot
}

#[inline(always)]
fn parent(slot: usize) -> usize {
    (slot - 1) / 2
}

/// The slots that changed when an item moved between these two.
#[inline(always)]
fn path(from: usize, to: usize) -> impl Iterator<Item = usize> {
    let up = move |&slot: &usize| (slot > from.min(to)).then(|| parent(slot));
    std::iter::successors((from != to).then_some(from.max(to)), up)
}

#[cfg(test)]
mod tests {
    use std::panic::Location;

    use super::*;
    use crate::op::{HELD, Op, OpKind, READER};
    use crate::rng::Rng;
    use crate::world::{Conditions, Detail, Noun};

    #[test]
    fn the_best_task_is_the_one_that_a_scan_finds_whatever_came_before() {
        for seed in 0..200 {
            let (mut world, mut rng, site) = (World::new(), Rng::new(seed, 0), Location::caller());
            world.reset(Conditions::default(), Detail::Choices);
            let locks = [(); 3].map(|()| world.add_object(Noun::Lock, site, 0));
            for _ in 0..300 {
                let lock = locks[rng.below(3)];
                let task = TaskId(rng.below(world.tasks.len()) as u32);
                match rng.below(6) {
                    0 => drop(world.add_task("".into(), 0, site, Box::new(|| ()))),
                    _ if world.tasks.is_empty() => {}
                    1 => world.set_rank(task, rng.below(40) as u64),
                    2 => world.set_state(lock, [0, READER, HELD][rng.below(3)]),
                    3 => world.disarm(task),
                    _ => {
                        let Some(task) = world.random_enabled(&mut rng) else {
                            continue;
                        };
                        world.commit(task);
                        let kind = [OpKind::Lock, OpKind::ReadLock, OpKind::Load][rng.below(3)];
                        world[task].op = Op::new(kind, lock, site);
                        world[task].armed = rng.one_in(4);
                        world.block(None);
                    }
                }
                let enabled = world.task_ids().filter(|&task| world.is_enabled(task));
                let highest = enabled.map(|task| world[task].rank).max();
                let best = world.best_enabled();
                assert_eq!(best.map(|task| world[task].rank), highest, "seed {seed}");
                assert!(best.is_none_or(|task| world.is_enabled(task)));
            }
        }
    }
}
