//! Which tasks can run, and the lists in which the others wait.
//!
//! Invariant: every enabled task is in the ready set, or in a queue that is. The
//! set may also hold tasks and queues whose guard is shut; a random pick moves
//! those out as it meets them. So a lock with a thousand waiters changes hands
//! in constant time.

use super::{Status, World};
use crate::op::{ObjectId, TaskId, guard};
use crate::rng::Rng;

pub(super) const NO_LIST: u32 = u32::MAX;
/// Marks an entry of the ready set as a queue.
const QUEUE: u32 = 1 << 31;
/// Which of an object's lists holds the tasks that wait to be resumed.
const WAITERS: usize = 2;

#[derive(Default)]
struct List {
    tasks: Vec<TaskId>,
    /// A queue's position in the ready set.
    slot: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Ready {
    entries: Vec<u32>,
    lists: Vec<List>,
    lists_in_use: u32,
}

impl Ready {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.lists_in_use = 0;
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

    /// Replaces the contents of `enabled` with every task that can run.
    pub fn list_enabled(&self, enabled: &mut Vec<TaskId>) {
        enabled.clear();
        for &entry in &self.ready.entries {
            if entry & QUEUE == 0 {
                if self.guard_is_open(TaskId(entry)) {
                    enabled.push(TaskId(entry));
                }
            } else if self.queue_is_open(entry & !QUEUE) {
                enabled.extend(&self.ready.lists[(entry & !QUEUE) as usize].tasks);
            }
        }
    }

    /// A task that can run, drawn at random.
    #[inline(always)]
    pub fn random_enabled(&mut self, rng: &mut Rng) -> Option<TaskId> {
        // Two tasks that take turns are common, and need neither a draw nor a queue.
        if let [first, second] = self.ready.entries[..]
            && (first | second) & QUEUE == 0
        {
            let (first, second) = (TaskId(first), TaskId(second));
            let open = self.guard_is_open(first);
            if open != self.guard_is_open(second) {
                return Some(if open { first } else { second });
            }
        }
        loop {
            let slot = rng.below(self.ready.entries.len());
            let entry = *self.ready.entries.get(slot)?;
            if entry & QUEUE == 0 {
                if self.guard_is_open(TaskId(entry)) {
                    return Some(TaskId(entry));
                }
                self.join_queue(TaskId(entry));
            } else if self.queue_is_open(entry & !QUEUE) {
                let tasks = &self.ready.lists[(entry & !QUEUE) as usize].tasks;
                return Some(tasks[rng.below(tasks.len())]);
            } else {
                self.ready.lists[(entry & !QUEUE) as usize].slot = None;
                self.remove_entry(slot);
            }
        }
    }

    /// Changes what guards see of an object, as a result of the current step.
    #[inline(always)]
    pub fn set_state(&mut self, object: ObjectId, state: u32) {
        if let Some(event) = self.logged() {
            event.after = state;
        }
        self.set_state_unlogged(object, state);
    }

    #[inline(always)]
    pub(super) fn set_state_unlogged(&mut self, object: ObjectId, state: u32) {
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
        self.ready.entries.push(id.0);
        let task = &mut self[id];
        task.slot = slot;
        task.status = Status::Ready;
    }

    #[inline(always)]
    pub(super) fn make_unready(&mut self, id: TaskId, status: Status) {
        self.remove_entry(self[id].slot as usize);
        self[id].status = status;
    }

    #[inline(always)]
    fn remove_entry(&mut self, slot: usize) {
        self.ready.entries.swap_remove(slot);
        match self.ready.entries.get(slot) {
            Some(&moved) if moved & QUEUE == 0 => self[TaskId(moved)].slot = slot as u32,
            Some(&moved) => self.ready.lists[(moved & !QUEUE) as usize].slot = Some(slot as u32),
            None => {}
        }
    }

    #[inline(always)]
    fn list(&mut self, object: ObjectId, which: usize) -> &mut List {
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
        &mut self.ready.lists[*index as usize]
    }

    #[inline(always)]
    fn queue_of(&mut self, id: TaskId) -> &mut Vec<TaskId> {
        let op = self[id].op;
        &mut self
            .list(op.object, usize::from(op.kind.guard() == guard::WRITER))
            .tasks
    }

    #[inline(always)]
    fn queue_is_open(&self, list: u32) -> bool {
        let first = self.ready.lists[list as usize].tasks.first();
        first.is_some_and(|&task| self.guard_is_open(task))
    }

    #[inline(always)]
    fn open_queue(&mut self, index: u32) {
        let queue = &mut self.ready.lists[index as usize];
        if queue.slot.is_none() && !queue.tasks.is_empty() {
            queue.slot = Some(self.ready.entries.len() as u32);
            self.ready.entries.push(index | QUEUE);
        }
    }

    fn join_queue(&mut self, id: TaskId) {
        self.make_unready(id, Status::Queued);
        let queue = self.queue_of(id);
        let slot = queue.len() as u32;
        queue.push(id);
        self[id].slot = slot;
    }

    pub(super) fn leave_queue(&mut self, id: TaskId) {
        let slot = self[id].slot;
        let queue = self.queue_of(id);
        queue.swap_remove(slot as usize);
        if let Some(&moved) = queue.get(slot as usize) {
            self[moved].slot = slot;
        }
        self.make_ready(id);
    }

    /// The tasks that wait to be resumed through `object`.
    #[inline(always)]
    pub fn waiters(&self, object: ObjectId) -> &[TaskId] {
        let list = self.ready.lists.get(self[object].lists[WAITERS] as usize);
        list.map_or(&[], |list| &list.tasks)
    }

    pub fn waiters_mut(&mut self, object: ObjectId) -> &mut Vec<TaskId> {
        &mut self.list(object, WAITERS).tasks
    }

    /// Arms the current task and adds it to the waiters of `object`.
    pub fn enlist(&mut self, object: ObjectId) {
        let id = self.current;
        (self[id].armed, self[id].cause) = (true, None);
        self.waiters_mut(object).push(id);
    }

    /// Resumes every waiter of `object`, and says how many there were.
    #[inline]
    pub fn resume_all(&mut self, object: ObjectId) -> usize {
        let count = self.waiters(object).len();
        for _ in 0..count {
            if let Some(waiter) = self.waiters_mut(object).pop() {
                self.resume(waiter);
            }
        }
        count
    }
}
