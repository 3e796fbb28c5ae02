//! Filling in a [`Profile`] from the log of a schedule.

use std::sync::Arc;

use super::profile::{Group, Role, Window, window_key};
use super::{Profile, Witness};
use crate::op::{Access, ObjectId, OpKind, TaskId, position};
use crate::rng::mix;
use crate::world::{Event, World};

/// How the tasks of one schedule used one object.
#[derive(Clone, Copy, Default)]
struct Use {
    first: Option<TaskId>,
    shared: bool,
    accesses: u8,
    rivals: u8,
    /// Whether someone looked at it without waiting, and so could catch it mid-way.
    probed: bool,
}

/// Where one task has got to in the log.
#[derive(Default)]
struct Reading {
    role: Role,
    previous_key: u64,
    /// How many steps had been taken after its last.
    end: usize,
    midway: bool,
    /// What it did and saw at a step that changed nothing, and how many such steps it has taken in a row.
    landmark: u64,
    idle_steps: u32,
}

impl Reading {
    /// Whether the task has come round to its landmark, which moves on ever more seldom (Brent, 1980).
    #[inline(always)]
    fn goes_round(&mut self, event: &Event, key: u64) -> bool {
        if event.changed {
            self.idle_steps = 0;
            return false;
        }
        let step = mix(key, event.seen) ^ u64::from(event.op.object.0);
        let is_back = self.idle_steps > 0 && step == self.landmark;
        self.idle_steps += 1;
        if self.idle_steps.is_power_of_two() {
            self.landmark = step;
        }
        is_back
    }
}

impl Profile {
    /// Learns from the schedule just run.
    pub fn learn(&mut self, world: &World) {
        let (events, uses) = (&world.log.events, uses_of_objects(world));
        let steps: Arc<[_]> = events
            .iter()
            .map(|event| (event.task, event.value))
            .collect();
        let mut readings = self.readings_for(world);
        let (mut contended, mut faults, mut stalls) = (0, 0, 0);
        self.schedules += 1;
        for (step, event) in events.iter().enumerate() {
            let (op, reading) = (&event.op, &mut readings[event.task.index()]);
            let entered = std::mem::replace(&mut reading.end, step + 1);
            let key = world.op_key(op);
            let window = window_key(&mut reading.previous_key, op, key);
            self.seen.insert(key);
            self.has_variants |= reading.goes_round(event, key);
            faults += u32::from(op.kind == OpKind::Fault);
            stalls += u32::from(op.kind == OpKind::Stall);
            if !uses[op.object.index()].is_contended_by(event) {
                continue;
            }
            contended += 1;
            let window = match self.window_numbers.get(&window) {
                Some(&number) => number,
                None => self.add_window(window, key, world, event),
            };
            let window = &mut self.windows[window];
            window.midway |= std::mem::replace(&mut reading.midway, true);
            let is_this_one = |witness: &Witness| Arc::ptr_eq(&witness.steps, &steps);
            if !window.witness.as_ref().is_some_and(is_this_one) {
                window.reached_in += 1;
                window.witness = Some(Witness {
                    steps: steps.clone(),
                    length: entered,
                    task: event.task,
                    entropy: world.conditions.entropy,
                });
            }
            let group = &mut self.groups[window.group];
            window.passages.add(reading.role, self.schedules);
            group.passages.add(reading.role, self.schedules);
            self.contended.passages.add(reading.role, self.schedules);
        }
        self.has_variants |= world.drew_entropy;

        self.fault_points = self.fault_points.max(faults);
        self.stall_points = self.stall_points.max(stalls);
        self.contended_steps = self.contended_steps.max(contended);
        self.most_tasks = self.most_tasks.max(world.tasks.len());
        if world.clock.was_hurried && !self.is_busy {
            // No later schedule will wait so long for the clock.
            (self.is_busy, self.usual_length) = (true, 1);
        } else if self.usual_length == 0 {
            self.usual_length = world.steps;
        }
    }

    fn readings_for(&mut self, world: &World) -> Vec<Reading> {
        self.roles
            .reserve(world.tasks.len().saturating_sub(self.roles.len()));
        let reading = |task: TaskId| {
            let next = self.roles.len();
            Reading {
                role: *self.roles.entry(world[task].lineage).or_insert(next),
                ..Reading::default()
            }
        };
        world.task_ids().map(reading).collect()
    }

    /// Adds the window that `event`, whose operation has `key`, is the first to end.
    #[cold]
    fn add_window(&mut self, window: u64, key: u64, world: &World, event: &Event) -> usize {
        let origin = mix(position(world[event.op.object].origin), 0);
        let group = *self.group_numbers.entry(origin).or_insert_with(|| {
            self.groups.push(Group::default());
            self.groups.len() - 1
        });
        self.groups[group].keys.insert(key);
        self.contended.keys.insert(key);
        self.glue_contends |= event.op.kind.is_glue();
        self.window_numbers.insert(window, self.windows.len());
        self.windows.push(Window {
            key: window,
            group,
            ..Window::default()
        });
        self.windows.len() - 1
    }
}

impl Use {
    #[inline(always)]
    fn is_contended_by(&self, event: &Event) -> bool {
        let kind = event.op.kind;
        let visible = kind.access() != Access::Local && (!kind.is_glue() || self.probed);
        !event.alone && visible && self.shared && self.accesses & self.rivals != 0
    }
}

fn uses_of_objects(world: &World) -> Vec<Use> {
    let mut uses = vec![Use::default(); world.objects.len()];
    for event in world
        .log
        .events
        .iter()
        .filter(|event| !event.alone && event.op.kind.access() != Access::Local)
    {
        let (used, kind) = (&mut uses[event.op.object.index()], event.op.kind);
        used.shared |= *used.first.get_or_insert(event.task) != event.task;
        used.accesses |= 1 << kind.access() as u8;
        used.rivals |= kind.access().rivals();
        used.probed |= event.op.object == ObjectId::UNSEEN;
        used.probed |= matches!(
            kind,
            OpKind::TryLock
                | OpKind::TryReadLock
                | OpKind::TryReceive
                | OpKind::TrySend
                | OpKind::IsFinished
                | OpKind::Abort
        );
    }
    uses
}
