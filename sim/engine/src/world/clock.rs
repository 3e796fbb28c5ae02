//! Virtual time, in nanoseconds, and the timers that wait on it.
//!
//! Invariant: the clock moves only between steps, straight to the next deadline.
//! Every timer due then fires before the next step, so the tasks that they wake
//! can run in any order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::task::Body;
use super::{Status, World};
use crate::op::{Site, TaskId};

/// What a timer does when it fires.
pub(crate) enum Alarm {
    /// Ends a timed wait.
    Resume(TaskId),
    /// Gives a task its wake-up token.
    Unpark(TaskId),
    /// Calls a waker that is not the engine's. That is user code, so it gets a task.
    Wake {
        call: Body,
        lineage: u64,
        site: Site,
    },
}

#[derive(Default)]
pub(crate) struct Clock {
    pub now: u64,
    /// How many steps had been taken when it last moved.
    pub moved_at: u32,
    /// Whether it has had to move past tasks that were still at work.
    pub was_hurried: bool,
    deadlines: BinaryHeap<Reverse<(u64, u32)>>,
    alarms: Vec<Option<Alarm>>,
    /// Tasks that stand still until the clock next moves.
    pub stalled: Vec<TaskId>,
}

impl Clock {
    pub(super) fn clear(&mut self) {
        (self.now, self.moved_at, self.was_hurried) = (0, 0, false);
        self.deadlines.clear();
        self.stalled.clear();
        // A waker left here belongs to a leaked future, and dropping it would run user code.
        self.alarms.drain(..).for_each(std::mem::forget);
    }

    /// Sets a timer. One for the end of time never fires.
    pub fn set(&mut self, deadline: u64, alarm: Alarm) -> u32 {
        let timer = self.alarms.len() as u32;
        self.alarms.push(Some(alarm));
        if deadline != u64::MAX {
            self.deadlines.push(Reverse((deadline, timer)));
        }
        timer
    }

    /// Cancels a timer. The caller drops the alarm once it has let go of the world.
    pub fn cancel(&mut self, timer: u32) -> Option<Alarm> {
        self.alarms.get_mut(timer as usize)?.take()
    }

    fn next_deadline(&mut self) -> Option<u64> {
        loop {
            let &Reverse((deadline, timer)) = self.deadlines.peek()?;
            if self.alarms[timer as usize].is_some() {
                return Some(deadline);
            }
            self.deadlines.pop();
        }
    }
}

impl World {
    /// The clock stops when the body returns, so a task that sleeps on is a leak.
    fn next_deadline(&mut self) -> Option<u64> {
        let running = self[TaskId::MAIN].status != Status::Finished || self.abandoned;
        self.clock.next_deadline().filter(|_| running)
    }

    pub fn can_advance(&mut self) -> bool {
        !self.clock.stalled.is_empty() || self.next_deadline().is_some()
    }

    /// Moves the clock to the next deadline, if there is one, and ends all stalls.
    pub fn advance(&mut self) {
        if let Some(now) = self.next_deadline() {
            self.clock.now = now;
            while self.clock.next_deadline() == Some(now) {
                let due = self.clock.deadlines.pop();
                if let Some(alarm) = due.and_then(|Reverse((_, timer))| self.clock.cancel(timer)) {
                    self.fire(alarm);
                }
            }
        }
        while let Some(task) = self.clock.stalled.pop() {
            self.make_ready(task);
        }
        self.clock.moved_at = self.steps;
        self.activity.changes += 1;
        if self.is_logging() {
            self.log.ticks.push((self.steps, self.clock.now));
        }
    }

    fn fire(&mut self, alarm: Alarm) {
        match alarm {
            Alarm::Resume(task) if self[task].armed => {
                self[task].timed_out = true;
                self.disarm(task);
            }
            Alarm::Resume(_) => {}
            Alarm::Unpark(task) => self.give_token(task),
            Alarm::Wake {
                call,
                lineage,
                site,
            } => {
                self.add_task("timer".into(), lineage, site, call);
            }
        }
    }
}
