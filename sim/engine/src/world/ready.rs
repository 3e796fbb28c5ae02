//! Which tasks can run.
//!
//! Invariant: every enabled task is in the ready set, or in a queue that is. The
//! set may also hold tasks and queues whose guard is shut; a pick moves
//! those out as it meets them. So a lock with a thousand waiters changes hands
//! in constant time.

use super::{Status, World};
use crate::op::{ObjectId, TaskId, guard};
use crate::rng::Rng;

pub(super) const NO_LIST: u32 = u32::MAX;
/// A task, or a queue of tasks that wait for one guard.
#[derive(Clone, Copy)]
pub(super) struct Entry(u32);

impl Entry {
    const QUEUE: u32 = 1 << 31;

    #[inline(always)]
    pub fn task(self) -> Option<TaskId> {
        (self.0 & Self::QUEUE == 0).then_some(TaskId(self.0))
    }

    /// The list of an entry that is no task.
    #[inline(always)]
    pub fn queue(self) -> usize {
        (self.0 & !Self::QUEUE) as usize
    }
}

#[derive(Default)]
pub(super) struct List {
    pub tasks: Vec<TaskId>,
    /// A queue's position in the ready set.
    pub slot: Option<u32>,
}

#[derive(Default)]
pub(super) struct Ready {
    pub entries: Vec<Entry>,
    pub lists: Vec<List>,
    lists_in_use: u32,
    /// Whether the order of entries matters; see [`super::ranking`].
    pub ranked: bool,
}

impl Ready {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.lists_in_use = 0;
        self.ranked = false;
    }
}

impl World {
    #[inline(always)]
    fn guard_is_open(&self, id: TaskId) -> bool {
        let op = self[id].op;
        self[op.object].state & op.kind.guard() == 0
    }

    #[inline(always)]
    pub fn is_enabled(&self, id: TaskId) -> bool {
        let waiting = |task: &super::Task| matches!(task.status, Status::Ready | Status::Queued);
        self.tasks.get(id.index()).is_some_and(waiting) && self.guard_is_open(id)
    }

    /// Every task that can run.
    #[inline(always)]
    pub fn enabled(&self) -> impl Iterator<Item = TaskId> {
        self.ready.entries.iter().flat_map(|entry| {
            let (alone, queue) = match entry.task() {
                Some(task) => (self.guard_is_open(task).then_some(task), &[][..]),
                None => (None, self.open_queue_at(entry.queue())),
            };
            alone.into_iter().chain(queue.iter().copied())
        })
    }

    /// A task that can run, drawn at random.
    #[inline(always)]
    pub fn random_enabled(&mut self, rng: &mut Rng) -> Option<TaskId> {
        // Two tasks that take turns are common, and need neither a draw nor a queue.
        if let [first, second] = self.ready.entries[..]
            && let (Some(first), Some(second)) = (first.task(), second.task())
        {
            let open = self.guard_is_open(first);
            if open != self.guard_is_open(second) {
                return Some(if open { first } else { second });
            }
        }
        loop {
            let slot = rng.below(self.ready.entries.len());
            if let Some(enabled) = self.enabled_at(slot, |length| rng.below(length))? {
                return Some(enabled);
            }
        }
    }

    /// The task at `slot` of the ready set, or that at `place` in the queue there. If it
    /// cannot run, the entry is moved out. The outer `None` means that there is no such slot.
    #[inline(always)]
    pub(super) fn enabled_at(
        &mut self,
        slot: usize,
        place: impl FnOnce(usize) -> usize,
    ) -> Option<Option<TaskId>> {
        let entry = *self.ready.entries.get(slot)?;
        match entry.task() {
            Some(task) if self.guard_is_open(task) => return Some(Some(task)),
            Some(task) => self.join_queue(task),
            None => match self.open_queue_at(entry.queue()) {
                [] => {
                    self.ready.lists[entry.queue()].slot = None;
                    self.remove_entry(slot);
                }
                tasks => return Some(Some(tasks[place(tasks.len())])),
            },
        }
        Some(None)
    }

    /// Changes what guards see of an object, as a result of the current step.
    #[inline(always)]
    pub fn set_state(&mut self, object: ObjectId, state: u32) {
        if let Some(event) = self.logged() {
            event.after = state;
        }

        let object = &mut self[object];
        object.state = state;
        let [writers, readers, _] = object.lists;
        if writers != NO_LIST && state & guard::ANY == 0 {
            self.open_queue(writers);
        }
        if readers != NO_LIST && state & guard::WRITER == 0 {
            self.open_queue(readers);
        }
    }

    #[inline(always)]
    pub(super) fn make_ready(&mut self, id: TaskId) {
        let slot = self.ready.entries.len() as u32;
        let task = &mut self[id];
        (task.slot, task.status) = (slot, Status::Ready);
        self.add_entry(Entry(id.0));
    }

    #[inline(always)]
    pub(super) fn make_unready(&mut self, id: TaskId, status: Status) {
        self.remove_entry(self[id].slot as usize);
        self[id].status = status;
    }

    #[inline(always)]
    fn add_entry(&mut self, entry: Entry) {
        self.ready.entries.push(entry);
        if self.ready.ranked {
            self.settle_entry(self.ready.entries.len() - 1);
        }
    }

    #[inline(always)]
    fn remove_entry(&mut self, slot: usize) {
        self.ready.entries.swap_remove(slot);
        if slot < self.ready.entries.len() {
            self.note_slot(slot);
            if self.ready.ranked {
                self.settle_entry(slot);
            }
        }
    }

    /// Tells the entry at `slot` of the ready set where it is.
    #[inline(always)]
    pub(super) fn note_slot(&mut self, slot: usize) {
        let entry = self.ready.entries[slot];
        match entry.task() {
            Some(task) => self[task].slot = slot as u32,
            None => self.ready.lists[entry.queue()].slot = Some(slot as u32),
        }
    }

    #[inline(always)]
    pub(super) fn list(&mut self, object: ObjectId, which: usize) -> usize {
        let index = &mut self.objects[object.index()].lists[which];
        if *index == NO_LIST {
            *index = self.ready.lists_in_use;
            self.ready.lists_in_use += 1;
            match self.ready.lists.get_mut(*index as usize) {
                Some(used) => {
                    used.tasks.clear();
                    used.slot = None;
                }
                None => self.ready.lists.push(List::default()),
            }
        }
        *index as usize
    }

    /// The list for the guard that a task waits for.
    #[inline(always)]
    pub(super) fn queue_of(&mut self, id: TaskId) -> usize {
        let op = self[id].op;
        self.list(op.object, usize::from(op.kind.guard() == guard::WRITER))
    }

    /// The tasks of a queue, or none if its guard is shut.
    #[inline(always)]
    fn open_queue_at(&self, list: usize) -> &[TaskId] {
        match &self.ready.lists[list].tasks[..] {
            tasks @ [first, ..] if self.guard_is_open(*first) => tasks,
            _ => &[],
        }
    }

    #[inline(always)]
    fn open_queue(&mut self, index: u32) {
        let queue = &mut self.ready.lists[index as usize];
        if queue.slot.is_none() && !queue.tasks.is_empty() {
            queue.slot = Some(self.ready.entries.len() as u32);
            self.add_entry(Entry(index | Entry::QUEUE));
        }
    }

    fn join_queue(&mut self, id: TaskId) {
        self.make_unready(id, Status::Queued);
        let queue = self.queue_of(id);
        let slot = self.ready.lists[queue].tasks.len();
        self.ready.lists[queue].tasks.push(id);
        self[id].slot = slot as u32;
        if self.ready.ranked {
            self.settle_queued(queue, slot);
        }
    }

    pub(super) fn leave_queue(&mut self, id: TaskId) {
        let (queue, slot) = (self.queue_of(id), self[id].slot as usize);
        let tasks = &mut self.ready.lists[queue].tasks;
        tasks.swap_remove(slot);
        if let Some(&moved) = tasks.get(slot) {
            self[moved].slot = slot as u32;
        }
        if self.ready.ranked {
            self.settle_queued(queue, slot);
        }
        self.make_ready(id);
    }
}
