//! What the first schedules teach about a body: which operations contend, and how often.
//!
//! Invariant: a profile only steers. A wrong one makes a bug take longer to find,
//! and never changes what a schedule means.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Dice, Witness};
use crate::op::{Access, ObjectId, Op, OpKind, TaskId, position};
use crate::rng::{Rng, mix};
use crate::world::World;

/// A set of operation keys that may also hold a few strangers.
#[derive(Clone)]
pub(super) struct KeySet([u64; 64]);

impl Default for KeySet {
    fn default() -> Self {
        Self([0; 64])
    }
}

impl KeySet {
    fn insert(&mut self, key: u64) {
        self.0[key as usize / 64 % 64] |= 1 << (key % 64);
    }

    #[inline(always)]
    pub fn contains(&self, key: u64) -> bool {
        self.0[key as usize / 64 % 64] >> (key % 64) & 1 == 1
    }
}

/// Some contended operations, and how many of them each task was last seen to take.
#[derive(Clone, Default)]
pub(super) struct Group {
    pub keys: KeySet,
    pub counts: BTreeMap<u64, u32>,
}

/// The gap in a task between one operation and a contended one that follows it.
#[derive(Clone)]
pub(super) struct Window {
    pub key: u64,
    /// The most times that each task was seen to pass through it.
    pub counts: BTreeMap<u64, u32>,
    /// Whether the task had taken a contended step before, so that it may be halfway through something.
    pub midway: bool,
    pub times_held: u32,
    /// How many of the schedules learned from reached it, and the latest that did.
    reached_in: u32,
    witness: Option<Witness>,
}

#[derive(Clone, Default)]
pub(crate) struct Profile {
    seen: KeySet,
    pub(super) contended: Group,
    /// The contended operations again, by where their objects were made.
    pub(super) groups: BTreeMap<u64, Group>,
    pub(super) windows: Vec<Window>,
    window_numbers: BTreeMap<u64, usize>,
    pub(super) contended_steps: u32,
    pub most_tasks: usize,
    /// The length of the first schedule. Later ones may be long because they starve a task.
    usual_length: u32,
    schedules: u32,
    fault_points: u32,
    stall_points: u32,
}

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

/// Names the window that ends at `key`, and moves `previous` on.
#[inline(always)]
pub(super) fn window_key(previous: &mut u64, op: &Op, key: u64) -> u64 {
    let window = mix(*previous, key);
    if !op.kind.is_glue() {
        *previous = key;
    }
    window
}

impl Profile {
    /// Whether a switch just before this operation can matter.
    #[inline(always)]
    pub(super) fn matters(&self, op: &Op, key: u64) -> bool {
        self.contended.keys.contains(key)
            || op.kind == OpKind::Yield
            || !(op.kind.is_glue() || self.seen.contains(key))
    }

    /// Whether the running task can simply go on.
    #[inline(always)]
    pub(super) fn lets_pass(&self, world: &World) -> bool {
        let op = &world[world.current].op;
        !self.matters(op, world.op_key(op)) && world.is_enabled(world.current)
    }

    /// A way to a window, if at most half of the schedules reach it by themselves.
    pub(super) fn way_to(&self, window: usize) -> Option<Witness> {
        let window = self.windows.get(window)?;
        window
            .witness
            .clone()
            .filter(|_| 2 * window.reached_in <= self.schedules)
    }

    /// A way to some window that is seldom reached.
    pub fn rare_way(&self, rng: &mut Rng) -> Option<Witness> {
        let rare = (0..self.windows.len())
            .filter(|&window| 2 * self.windows[window].reached_in <= self.schedules);
        self.way_to(rare.clone().nth(rng.below(rare.count()))?)
    }

    /// Whether some window has yet to be held.
    pub fn has_fresh_window(&self) -> bool {
        self.windows
            .iter()
            .any(|window| window.times_held == 0 && window.midway)
    }

    /// Whether no schedule learned from took this operation.
    pub(super) fn is_new(&self, key: u64) -> bool {
        !self.seen.contains(key)
    }

    /// Chances that spread a schedule's faults over the whole of it.
    pub fn dice(&self, mut rng: Rng, max_steps: u32) -> Dice {
        let mut odds = |points: u32| match points {
            0 => 4,
            _ if rng.one_in(2) => points as usize + 1,
            _ => 2 << rng.below(points.ilog2() as usize + 2),
        };
        let (fault_odds, stall_odds) = (odds(self.fault_points), odds(self.stall_points));
        Dice {
            rng,
            fault_odds,
            stall_odds,
            patience: self
                .usual_length
                .saturating_mul(2)
                .saturating_add(1024)
                .min(max_steps / 2),
        }
    }

    /// Learns from the log of the schedule just run.
    pub fn learn(&mut self, world: &World) {
        let events = &world.log.events;
        let uses = uses_of_objects(world);
        let mut previous = vec![0; world.tasks.len()];
        let mut ends = vec![0; world.tasks.len()];
        let mut totals = vec![0; world.tasks.len()];
        let mut in_groups = BTreeMap::<(u64, TaskId), u32>::new();
        let mut in_windows = BTreeMap::<(usize, TaskId), u32>::new();
        let steps: Arc<[_]> = events
            .iter()
            .map(|event| (event.task, event.value))
            .collect();
        self.schedules += 1;
        for (step, event) in events.iter().enumerate() {
            let (op, task) = (&event.op, event.task);
            let entered = std::mem::replace(&mut ends[task.index()], step + 1);
            let key = world.op_key(op);
            let window = window_key(&mut previous[task.index()], op, key);
            self.seen.insert(key);
            let used = uses[op.object.index()];
            let visible = op.kind.access() != Access::Local && (!op.kind.is_glue() || used.probed);
            if event.alone || !visible || !used.shared || used.accesses & used.rivals == 0 {
                continue;
            }
            let origin = position(world[op.object].origin);
            self.contended.keys.insert(key);
            self.groups.entry(origin).or_default().keys.insert(key);
            let number = *self.window_numbers.entry(window).or_insert_with(|| {
                self.windows.push(Window {
                    key: window,
                    counts: BTreeMap::new(),
                    midway: false,
                    times_held: 0,
                    reached_in: 0,
                    witness: None,
                });
                self.windows.len() - 1
            });
            let window = &mut self.windows[number];
            window.midway |= totals[task.index()] > 0;
            if !window
                .witness
                .as_ref()
                .is_some_and(|witness| Arc::ptr_eq(&witness.steps, &steps))
            {
                window.reached_in += 1;
                window.witness = Some(Witness {
                    steps: steps.clone(),
                    length: entered,
                    task,
                    entropy: world.conditions.entropy,
                });
            }
            totals[task.index()] += 1;
            *in_groups.entry((origin, task)).or_default() += 1;
            *in_windows.entry((number, task)).or_default() += 1;
        }
        for (task, &total) in world.tasks.iter().zip(&totals) {
            self.contended.counts.insert(task.lineage, total);
        }
        for ((origin, task), count) in in_groups {
            self.groups
                .entry(origin)
                .or_default()
                .counts
                .insert(world[task].lineage, count);
        }
        for ((number, task), count) in in_windows {
            let most = self.windows[number]
                .counts
                .entry(world[task].lineage)
                .or_default();
            *most = count.max(*most);
        }
        let points = |kind| events.iter().filter(|event| event.op.kind == kind).count() as u32;
        self.fault_points = self.fault_points.max(points(OpKind::Fault));
        self.stall_points = self.stall_points.max(points(OpKind::Stall));
        self.contended_steps = self.contended_steps.max(totals.iter().sum());
        self.most_tasks = self.most_tasks.max(world.tasks.len());
        if self.usual_length == 0 {
            self.usual_length = world.steps;
        }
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
