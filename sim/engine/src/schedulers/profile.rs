//! What the first schedules teach about a body: which operations contend, and how often.
//!
//! Invariant: a profile only steers. A wrong one makes a bug take longer to find,
//! and never changes what a schedule means.

use super::{Dice, Witness};
use crate::op::{FULL_STEP, Op, OpKind};
use crate::rng::{ByHash, Rng, mix};
use crate::world::{Task, World};

/// A set of operation keys that may also hold a few strangers.
#[derive(Clone)]
pub(super) struct KeySet([u64; 64]);

impl Default for KeySet {
    fn default() -> Self {
        Self([0; 64])
    }
}

impl KeySet {
    #[inline(always)]
    pub fn insert(&mut self, key: u64) {
        self.0[key as usize / 64 % 64] |= 1 << (key % 64);
    }

    #[inline(always)]
    pub fn contains(&self, key: u64) -> bool {
        self.0[key as usize / 64 % 64] >> (key % 64) & 1 == 1
    }
}

/// A small number for a task's lineage.
pub(super) type Role = usize;

#[derive(Clone, Copy, Default)]
struct Tally {
    schedule: u32,
    latest: u32,
    most: u32,
}

/// How often the task in each role passes some places in one schedule.
#[derive(Clone, Default)]
pub(super) struct Passages {
    tallies: Vec<Tally>,
    /// The most that any task made.
    pub most_of_any: u32,
}

impl Passages {
    #[inline(always)]
    pub fn add(&mut self, role: Role, schedule: u32) {
        if self.tallies.len() <= role {
            self.tallies.resize((role + 1).max(8), Tally::default());
        }
        let tally = &mut self.tallies[role];
        let is_same = std::mem::replace(&mut tally.schedule, schedule) == schedule;
        tally.latest = if is_same { tally.latest + 1 } else { 1 };
        tally.most = tally.most.max(tally.latest);
        self.most_of_any = self.most_of_any.max(tally.most);
    }

    /// In the latest schedule in which it passed at all.
    pub fn latest(&self, role: Role) -> u32 {
        self.tallies.get(role).map_or(0, |tally| tally.latest)
    }

    pub fn most(&self, role: Role) -> u32 {
        self.tallies.get(role).map_or(0, |tally| tally.most)
    }

    /// One of the roles that have passed.
    pub fn some_role(&self, rng: &mut Rng) -> Option<Role> {
        let mut roles = (0..self.tallies.len()).filter(|&role| self.most(role) > 0);
        roles.nth(rng.below(roles.clone().count()))
    }
}

/// Some contended operations.
#[derive(Clone, Default)]
pub(super) struct Group {
    pub keys: KeySet,
    pub passages: Passages,
}

/// The gap in a task between one operation and a contended one that follows it.
#[derive(Clone, Default)]
pub(super) struct Window {
    pub key: u64,
    /// The group of the operation that ends it.
    pub group: usize,
    pub passages: Passages,
    /// Whether the task had taken a contended step before, so that it may be halfway through something.
    pub midway: bool,
    pub times_held: u32,
    /// How many of the schedules learned from reached it, and the latest that did.
    pub reached_in: u32,
    pub witness: Option<Witness>,
}

#[derive(Clone, Default)]
pub(crate) struct Profile {
    pub(super) seen: KeySet,
    pub(super) contended: Group,
    pub(super) glue_contends: bool,
    /// The contended operations again, apart by where their objects were made.
    pub(super) groups: Vec<Group>,
    pub(super) group_numbers: ByHash<usize>,
    pub(super) windows: Vec<Window>,
    pub(super) window_numbers: ByHash<usize>,
    pub(super) roles: ByHash<Role>,
    pub(super) contended_steps: u32,
    pub(super) most_tasks: usize,
    /// The length of the first schedule. Later ones may be long because they starve a task.
    pub(super) usual_length: u32,
    pub(super) schedules: u32,
    pub(super) fault_points: u32,
    pub(super) stall_points: u32,
    pub(super) is_busy: bool,
    /// Whether one order may come in many lengths or with many draws, because a task went
    /// round a loop that changed nothing, or drew entropy.
    pub has_variants: bool,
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
    /// A task that was never seen has a role with no passages.
    #[inline]
    pub(super) fn role_of(&self, task: &Task) -> Role {
        self.roles.get(&task.lineage).copied().unwrap_or(Role::MAX)
    }

    /// Whether a switch just before this operation can matter.
    #[inline(always)]
    pub(super) fn matters(&self, op: &Op, key: u64) -> bool {
        self.contended.keys.contains(key)
            || op.kind == OpKind::Yield
            || !(op.kind.is_glue() || self.seen.contains(key))
    }

    /// Lets the next task take glue without asking, if no glue matters.
    #[inline(always)]
    pub(super) fn wave_glue_through(&self, world: &mut World) {
        world.burst = if self.glue_contends { 0 } else { FULL_STEP - 1 };
    }

    /// Whether the running task can simply go on.
    #[inline(always)]
    pub(super) fn lets_pass(&self, world: &mut World) -> bool {
        self.wave_glue_through(world);
        let op = &world[world.current].op;
        !self.matters(op, world.op_key(op)) && world.is_enabled(world.current)
    }

    fn is_rare(&self, window: &Window) -> bool {
        2 * window.reached_in <= self.schedules
    }

    /// A way to a window, if at most half of the schedules reach it by themselves.
    pub(super) fn way_to(&self, window: &Window) -> Option<Witness> {
        window.witness.clone().filter(|_| self.is_rare(window))
    }

    /// A way to some window that is seldom reached.
    pub fn rare_way(&self, rng: &mut Rng) -> Option<Witness> {
        let mut rare = self.windows.iter().filter(|window| self.is_rare(window));
        self.way_to(rare.nth(rng.below(rare.clone().count()))?)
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
            is_busy: self.is_busy,
            patience: self
                .usual_length
                .saturating_mul(2)
                .saturating_add(1024)
                .min(max_steps / 2),
        }
    }
}
