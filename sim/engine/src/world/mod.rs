//! The state of one schedule: its tasks, objects, clock and log.
//!
//! Invariant: nothing here runs user code or picks a task, and a step allocates
//! nothing once the tables have grown to fit the body.

mod clock;
mod log;
mod object;
mod ranking;
mod ready;
mod task;
mod waiters;

use std::collections::HashMap;
use std::ops::{Index, IndexMut};

pub(crate) use clock::{Alarm, Clock};
pub(crate) use log::{Detail, Event, Log};
pub(crate) use object::Object;
pub use object::{Identity, Noun};
pub(crate) use task::{Panic, Status, Task};

use crate::op::{Access, ObjectId, Op, OpKind, TaskId, position};
use crate::rng::mix;
use crate::tally::Tallies;

/// What a body depends on besides its schedule. A token carries it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Conditions {
    pub entropy: u32,
    pub faults: u32,
    pub stalls: u32,
}

/// Counts of the steps that show whether a schedule is getting anywhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Activity {
    pub changes: u32,
    /// Locks whose data was borrowed mutably, which may or may not be a change.
    pub lock_writes: u32,
    pub yields: u32,
}

pub(crate) struct World {
    pub tasks: Vec<Task>,
    pub objects: Vec<Object>,
    ready: ready::Ready,
    pub clock: Clock,
    /// The task that took the last step.
    pub current: TaskId,
    pub steps: u32,
    /// The length at which a schedule is a livelock.
    pub max_steps: u32,
    /// How much more the running task may do before the scheduler is asked again; see [`OpKind::weight`].
    pub burst: u32,
    pub alive: u32,
    pub activity: Activity,
    pub conditions: Conditions,
    pub faults_left: u32,
    pub stalls_left: u32,
    pub drew_entropy: bool,
    /// Whether the schedule is over and its tasks are being unwound.
    pub abandoned: bool,
    pub detail: Detail,
    pub log: Log,
    pub tallies: Tallies,
    /// The serial number of object 0. No two schedules of a process share a serial.
    pub first_serial: u64,
    /// Objects that an earlier schedule or another job used first, by serial.
    visitors: HashMap<u64, ObjectId>,
}

impl World {
    pub fn new() -> Self {
        Self {
            tasks: Vec::new(),
            objects: Vec::new(),
            ready: ready::Ready::default(),
            clock: Clock::default(),
            current: TaskId::MAIN,
            steps: 0,
            max_steps: 0,
            burst: 0,
            alive: 0,
            activity: Activity::default(),
            conditions: Conditions::default(),
            faults_left: 0,
            stalls_left: 0,
            drew_entropy: false,
            abandoned: false,
            detail: Detail::Choices,
            log: Log::default(),
            tallies: Tallies::default(),
            first_serial: object::fresh_serials(),
            visitors: HashMap::new(),
        }
    }

    pub fn reset(&mut self, conditions: Conditions, detail: Detail) {
        self.tasks.clear();
        self.reset_objects();
        self.ready.clear();
        self.clock.clear();
        self.current = TaskId::MAIN;
        self.steps = 0;
        self.burst = 0;
        self.alive = 0;
        self.activity = Activity::default();
        self.conditions = conditions;
        self.faults_left = conditions.faults;
        self.stalls_left = conditions.stalls;
        self.drew_entropy = false;
        self.abandoned = false;
        self.detail = detail;
        self.log.clear();
    }

    pub fn task_ids(&self) -> impl DoubleEndedIterator<Item = TaskId> + use<> {
        (0..self.tasks.len() as u32).map(TaskId)
    }

    /// The tasks past the first `met`, which then counts them too.
    #[inline(always)]
    pub fn tasks_since(&self, met: &mut usize) -> impl Iterator<Item = TaskId> + use<> {
        (std::mem::replace(met, self.tasks.len()) as u32..self.tasks.len() as u32).map(TaskId)
    }

    /// In how many ways `task` can take its next step.
    #[inline(always)]
    pub fn ways(&self, task: TaskId) -> u32 {
        let task = &self[task];
        match task.op.kind {
            kind if !kind.has_ways() => 1,
            OpKind::NotifyOne => self.waiters(task.op.object).len().max(1) as u32,
            OpKind::Choose => task.ways,
            OpKind::Fault if self.faults_left > 0 => task.ways,
            OpKind::Stall if self.stalls_left > 0 => 2,
            _ => 1,
        }
    }

    /// Takes the next step of `id`, which is enabled.
    #[inline(always)]
    pub fn commit(&mut self, id: TaskId) {
        if self[id].status == Status::Queued {
            self.leave_queue(id);
        }
        self.current = id;
        self.commit_current(self[id].op);
    }

    /// Takes the running task's next step, which is `op`, if its burst allows and it need not wait.
    #[inline(always)]
    pub fn commit_in_burst(&mut self, op: Op) -> bool {
        if self.burst < op.kind.weight() || self[op.object].state & op.kind.guard() != 0 {
            return false;
        }
        self.burst -= op.kind.weight();
        self.commit_current(op);
        true
    }

    #[inline(always)]
    fn commit_current(&mut self, op: Op) {
        if self.is_logging() {
            self.log_event(self.current);
        }
        self.steps += 1;
        let access = op.kind.access();
        if access != Access::Local {
            // Sums do not depend on order, so equivalent schedules hash alike.
            let task = &mut self.tasks[self.current.index()];
            let hashes = &mut self.objects[op.object.index()].hashes;
            task.history = mix(task.history, access.sum_of_rivals(hashes));
            let own = &mut hashes[access as usize & 3];
            *own = own.wrapping_add(task.history);
        }
    }

    /// Settles which way the step just committed goes.
    pub fn commit_value(&mut self, value: u32) {
        let task = &mut self.tasks[self.current.index()];
        task.value = value;
        if value == 0 {
            return;
        }
        task.history = mix(task.history, value.into());
        match task.op.kind {
            OpKind::Fault => self.faults_left -= 1,
            OpKind::Stall => self.stalls_left -= 1,
            _ => {}
        }
        if let Some(event) = self.logged() {
            event.value = value;
        }
    }

    /// The number of the step that is being taken.
    #[inline(always)]
    pub fn this_step(&self) -> u32 {
        self.steps.saturating_sub(1)
    }

    /// Names an operation by what it does, where, and to an object made where.
    #[inline(always)]
    pub fn op_key(&self, op: &Op) -> u64 {
        mix(
            position(op.site) ^ (op.kind as u64) << 56,
            position(self[op.object].origin),
        )
    }

    /// A hash that two schedules share if they differ only in the order of steps that commute.
    pub fn order_hash(&self) -> u64 {
        let sum = self
            .tasks
            .iter()
            .fold(0u64, |sum, task| sum.wrapping_add(task.history));
        mix(sum, self.steps.into())
    }
}

macro_rules! index_by {
    ($id:ty, $table:ident, $item:ty) => {
        impl Index<$id> for World {
            type Output = $item;

            #[inline(always)]
            fn index(&self, id: $id) -> &$item {
                &self.$table[id.index()]
            }
        }

        impl IndexMut<$id> for World {
            #[inline(always)]
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$table[id.index()]
            }
        }
    };
}

index_by!(TaskId, tasks, Task);
index_by!(ObjectId, objects, Object);
