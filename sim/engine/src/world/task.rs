//! Tasks: how they begin, wait and end.

use std::borrow::Cow;

use super::{Alarm, Noun, World};
use crate::op::{NO_TOKEN, ObjectId, Op, OpKind, Site, TaskId};
use crate::outcome::Place;
use crate::rng::mix;

pub(crate) type Body = Box<dyn FnOnce()>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    /// Able to run, unless its operation's guard says otherwise.
    Ready,
    /// As `Ready`, but kept with the others that wait for the same guard.
    Queued,
    /// Waiting for another task or the clock to resume it.
    Blocked,
    /// Standing still until the clock next moves, even if it is resumed meanwhile.
    Stalled,
    Finished,
}

/// What the panic hook saw.
#[derive(Clone, Debug)]
pub(crate) struct Panic {
    pub task: TaskId,
    pub message: String,
    pub place: Option<Place>,
    /// How many steps had been taken.
    pub steps: u32,
}

pub(crate) struct Task {
    /// The operation that the task is taking, or will take when it next runs.
    pub op: Op,
    pub status: Status,
    /// Its position in the ready set or in its queue.
    pub(super) slot: u32,
    /// Set through [`World::set_rank`].
    pub rank: u64,
    /// A hash of all that happened before this task's latest step.
    pub history: u64,
    /// Names the task by who spawned it, which holds across schedules.
    pub lineage: u64,
    children: u32,
    pub draws: u32,
    /// How many alternatives its pending choice has, and which it was given.
    pub ways: u32,
    pub value: u32,
    /// Whether it has asked to be resumed and has not been.
    pub armed: bool,
    pub timed_out: bool,
    /// Whether it was suspended in the middle of a panic.
    pub unwinding: bool,
    /// How many times it has been made to unwind since its schedule was abandoned.
    pub unwinds: u32,
    /// The step that let its next step run.
    pub cause: Option<u32>,
    /// The step at which its body returned, if it then had thread-locals to drop.
    pub returned: Option<u32>,
    /// Whether the task that it is joining need only return.
    pub joins_early: bool,
    /// Whether it runs code that an async runtime would, and so must not block on a future.
    pub on_runtime: bool,
    /// The object that stands for its end. The next one is its wake-up token.
    pub end: ObjectId,
    pub origin: Site,
    /// The least stack that it asked for.
    pub stack_size: usize,
    pub name: Cow<'static, str>,
    pub body: Option<Body>,
    pub panic: Option<Box<Panic>>,
}

impl Task {
    #[inline(always)]
    pub fn token(&self) -> ObjectId {
        ObjectId(self.end.0 + 1)
    }
}

impl World {
    /// A lineage for the current task's next child.
    pub fn next_lineage(&mut self) -> u64 {
        let parent = &mut self.tasks[self.current.index()];
        parent.children += 1;
        mix(parent.lineage, parent.children.into())
    }

    #[inline(always)]
    pub fn add_task(
        &mut self,
        name: Cow<'static, str>,
        lineage: u64,
        origin: Site,
        body: Body,
    ) -> TaskId {
        let id = TaskId(self.tasks.len() as u32);
        let end = self.add_object(Noun::Task(id), origin, 0);
        let token = self.add_object(Noun::Task(id), origin, 0);
        self[token].state = NO_TOKEN;
        self.tasks.push(Task {
            op: Op::new(OpKind::Start, ObjectId::NONE, origin),
            status: Status::Blocked,
            slot: 0,
            rank: 0,
            history: lineage,
            lineage,
            children: 0,
            draws: 0,
            ways: 1,
            value: 0,
            armed: false,
            timed_out: false,
            unwinding: false,
            unwinds: 0,
            cause: None,
            returned: None,
            joins_early: false,
            on_runtime: false,
            end,
            origin,
            stack_size: 0,
            name,
            body: Some(body),
            panic: None,
        });
        self.alive += 1;
        self.make_ready(id);
        id
    }

    /// Lets go those who wait only for the current task's body, whose `Finish` step this is.
    pub fn finish_early(&mut self) {
        let id = self.current;
        self[id].returned = Some(self.this_step());
        for waiter in std::mem::take(self.waiters_mut(self[id].end)) {
            match self[waiter].joins_early {
                true => self.resume(waiter),
                false => self.waiters_mut(self[id].end).push(waiter),
            }
        }
        self.changed();
    }

    /// Ends the current task, whose `Exit` step this is.
    pub fn finish(&mut self) {
        let id = self.current;
        let end = self[id].end;
        self[end].value = self.this_step().into();
        self.resume_all(end);
        self.make_unready(id, Status::Finished);
        self.alive -= 1;
        self.changed();
    }

    /// Blocks the current task unless it has been resumed since it was armed.
    /// Returns the timer that it set for `deadline`.
    #[inline(always)]
    pub fn block(&mut self, deadline: Option<u64>) -> Option<u32> {
        let id = self.current;
        self[id].timed_out = false;
        if !self[id].armed {
            return None;
        }
        self.make_unready(id, Status::Blocked);
        self.burst = 0;
        deadline.map(|deadline| self.clock.set(deadline, Alarm::Resume(id)))
    }

    /// Blocks the current task unless it has its wake-up token.
    #[inline(always)]
    pub fn block_until_unparked(&mut self) {
        if self[self[self.current].token()].state == NO_TOKEN {
            self.make_unready(self.current, Status::Blocked);
            self.burst = 0;
        }
    }

    #[inline(always)]
    pub fn give_token(&mut self, id: TaskId) {
        let token = self[id].token();
        self[token].state = 0;
        if self[id].status == Status::Blocked && self[id].op.kind == OpKind::Park {
            self.make_ready(id);
        }
    }

    /// Stops the current task until the clock next moves.
    pub fn stall(&mut self) {
        self.clock.stalled.push(self.current);
        self.make_unready(self.current, Status::Stalled);
        self.burst = 0;
    }

    /// Lets an armed task go on, as a result of the current step.
    #[inline(always)]
    pub fn resume(&mut self, id: TaskId) {
        if self[id].armed {
            self[id].cause = Some(self.this_step());
            self.disarm(id);
        }
    }

    #[inline(always)]
    pub fn disarm(&mut self, id: TaskId) {
        self[id].armed = false;
        if self[id].status == Status::Blocked {
            self.make_ready(id);
        }
    }
}
