//! Who holds which lock, and who waits for whom.

use super::names::Names;
use crate::Place;
use crate::op::{ObjectId, Op, OpKind, TaskId};
use crate::run::Pending;
use crate::world::{Event, Noun, World};

pub(super) const MOST_TASKS_LISTED: usize = 10;

/// A lock that a task holds, and the step that took it.
type Holding = (ObjectId, usize);

/// Brings a task's list of held locks up to date with one of its steps.
pub(super) fn track_locks(held: &mut Vec<Holding>, step: usize, event: &Event) {
    match event.lock_change() {
        1.. => held.push((event.op.object, step)),
        ..=-1 => {
            if let Some(index) = held.iter().rposition(|&(lock, _)| lock == event.op.object) {
                held.remove(index);
            }
        }
        _ => {}
    }
}

/// Who holds which lock at the end of a schedule.
pub(super) struct Holders<'a> {
    world: &'a World,
    held: Vec<Vec<Holding>>,
}

impl<'a> Holders<'a> {
    pub fn of(world: &'a World) -> Self {
        let mut held = vec![Vec::new(); world.tasks.len()];
        for (step, event) in world.log.events.iter().enumerate() {
            track_locks(&mut held[event.task.index()], step, event);
        }
        Self { world, held }
    }

    fn of_lock(&self, lock: ObjectId) -> impl Iterator<Item = (TaskId, usize)> {
        let holding = move |task: TaskId| {
            self.held[task.index()]
                .iter()
                .find(|held| held.0 == lock)
                .map(|held| (task, held.1))
        };
        self.world.task_ids().filter_map(holding)
    }

    /// The task that `op` waits for, where that is one task.
    fn blocker(&self, op: &Op) -> Option<TaskId> {
        match (op.kind, self.world[op.object].noun) {
            (OpKind::Join, Noun::Task(task)) => Some(task),
            (OpKind::Lock | OpKind::ReadLock, _) => {
                self.of_lock(op.object).next().map(|(task, _)| task)
            }
            _ => None,
        }
    }

    pub fn cycle(&self, pending: &[Pending]) -> Vec<TaskId> {
        let op_of = |task: TaskId| {
            pending
                .binary_search_by_key(&task, |pending| pending.task)
                .ok()
                .map(|at| &pending[at].op)
        };
        let mut visited = vec![false; self.world.tasks.len()];
        for start in pending {
            let mut trail = Vec::new();
            let mut next = Some(start.task);
            while let Some(task) = next {
                if std::mem::replace(&mut visited[task.index()], true) {
                    match trail.iter().position(|&seen| seen == task) {
                        Some(first) => return trail.split_off(first),
                        None => break,
                    }
                }
                trail.push(task);
                next = op_of(task).and_then(|op| self.blocker(op));
            }
        }
        Vec::new()
    }

    pub fn lines_for(&self, names: &Names, Pending { task, op, .. }: &Pending) -> String {
        let (events, object) = (&self.world.log.events, names.object(op.object));
        let taken = |step: usize| {
            format!(
                "taken in step {} at {}",
                step + 1,
                Place::from(events[step].op.site)
            )
        };
        let is_queue = |lock: ObjectId| self.world[lock].noun == Noun::Queue;
        let wish = match op.kind {
            OpKind::Lock => format!("waits to lock {object}"),
            OpKind::ReadLock if is_queue(op.object) => {
                format!("waits behind a writer to read-lock {object}")
            }
            OpKind::ReadLock => format!("waits to read-lock {object}"),
            OpKind::Join => format!("waits for {object} to end"),
            OpKind::Receive => format!("waits to receive from {object}"),
            OpKind::Sent => format!("waits for room in {object}"),
            OpKind::Sleep => "sleeps".to_owned(),
            OpKind::Park => "waits to be woken".to_owned(),
            _ => format!("waits on {}", names.in_full(op.object)),
        };
        let mut lines = format!("{} {wish} at {}", names.task(*task), Place::from(op.site));
        if matches!(op.kind, OpKind::Lock | OpKind::ReadLock) {
            for (holder, step) in self.of_lock(op.object).take(MOST_TASKS_LISTED) {
                let who = if holder == *task {
                    "it holds that lock itself".into()
                } else if is_queue(op.object) {
                    format!("{} has the first place in line", names.task(holder))
                } else {
                    format!("held by {}", names.task(holder))
                };
                lines += &format!("\n  {who}, {}", taken(step));
            }
        } else {
            for &(lock, step) in self.held[task.index()]
                .iter()
                .filter(|held| !is_queue(held.0))
            {
                lines += &format!("\n  while it holds {}, {}", names.object(lock), taken(step));
            }
        }
        let unheard = |event: &Event| {
            event.op.object == op.object
                && matches!(event.op.kind, OpKind::NotifyOne | OpKind::NotifyAll)
                && !event.changed
        };
        if let Some(step) = events.iter().rposition(unheard) {
            lines += &format!(
                "\n  a lost wake-up: {} notified in step {} at {}, before this wait began",
                names.task(events[step].task),
                step + 1,
                Place::from(events[step].op.site)
            );
        }
        lines
    }
}
