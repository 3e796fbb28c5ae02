//! The tasks that wait at an object until another resumes them.

use super::World;
use crate::op::{ObjectId, TaskId};

/// Which of an object's lists holds the tasks that wait to be resumed.
const WAITERS: usize = 2;

impl World {
    /// The tasks that wait to be resumed through `object`.
    #[inline(always)]
    pub fn waiters(&self, object: ObjectId) -> &[TaskId] {
        let list = self.ready.lists.get(self[object].lists[WAITERS] as usize);
        list.map_or(&[], |list| &list.tasks)
    }

    pub fn waiters_mut(&mut self, object: ObjectId) -> &mut Vec<TaskId> {
        let list = self.list(object, WAITERS);
        &mut self.ready.lists[list].tasks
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
