//! The path: the scheduler of an exhaustive search, and its stack.
//!
//! Invariant: node `n` stands for step `n` of the schedule being run. The search below
//! a node covers every order that extends it, bar those that a fork above rules out.

use super::fingerprint::{Fingerprints, can_overtake_together};
use super::fork::{Fork, Planned};
use super::spin::{Quiet, Spins};
use crate::op::{Op, TaskId};
use crate::schedulers::{Dice, Fair, Pick, Scheduler, Walk};
use crate::world::{Detail, World};

/// The longest schedule that a proof follows. A loop that goes on for this long is taken to wait.
pub(super) const MAX_PROOF_STEPS: u32 = 100_000;
/// With more planned steps than this waiting, the fullest fork is run ahead of its turn.
const MOST_PLANNED_STEPS: usize = 1 << 16;

pub(super) struct Node {
    task: TaskId,
    op: Op,
    value: u32,
    ways: u32,
    /// Whether the step's later ways are to be run too.
    tries_every_way: bool,
    /// Whether the step belongs to an overtaking, and so may not be overtaken itself.
    pub frozen: bool,
    pub fork: Option<Box<Fork>>,
}

pub(super) enum Interruption {
    /// A loop turned out to be a wait, which changes what there is to search.
    NewSpinLoop,
    Endless(String),
    /// A task did not do at this step what it did before, but this.
    Differs(u32, Option<Op>),
}

#[derive(Default)]
pub(super) struct Path {
    pub nodes: Vec<Node>,
    pub spins: Spins,
    pub fingerprints: Fingerprints,
    /// The steps that came just after a moment when no task could run.
    pub pauses: Vec<u32>,
    /// The first step that the schedule does not share with one already analysed.
    pub fresh_from: usize,
    /// The node at which every step on offer was ruled out, if there was one.
    pub redundant_from: Option<usize>,
    pub interruption: Option<Interruption>,
    pub planned_steps: usize,
    pub known_to_remain: u64,
    /// The rest of the overtaking to be run, last step first, and the fork that it starts from.
    plan: Vec<Planned>,
    fork: Option<Box<Fork>>,
    /// The nodes whose forks rule something out.
    strict: Vec<usize>,
    step_limit: u32,
    /// Finishes a schedule that the proof has given up on, in case it is a livelock.
    fallback: Option<Fair<Walk>>,
    enabled: Vec<TaskId>,
}

impl Path {
    pub fn new(max_steps: u32) -> Self {
        Self {
            step_limit: MAX_PROOF_STEPS.min(max_steps / 2),
            ..Self::default()
        }
    }

    /// Forgets everything but which loops are waits.
    pub fn start_over(&mut self) {
        *self = Self {
            spins: std::mem::take(&mut self.spins),
            step_limit: self.step_limit,
            ..Self::default()
        };
    }

    pub fn rewind(&mut self) {
        self.pauses.clear();
        self.spins.rewind();
        self.fingerprints.rewind();
    }

    /// Prepares the next schedule. Says whether there is one.
    pub fn backtrack(&mut self) -> bool {
        if let Some(redundant) = self.redundant_from.take() {
            self.nodes.truncate(redundant);
        }
        if self.planned_steps > MOST_PLANNED_STEPS && self.run_fullest_fork_early() {
            return true;
        }
        while let Some(node) = self.nodes.last_mut() {
            if node.has_another_way() {
                node.value += 1;
                self.fresh_from = self.nodes.len();
                self.strict.retain(|&depth| depth < self.fresh_from);
                return true;
            }
            if let Some(fork) = self.nodes.pop().and_then(|node| node.fork)
                && self.run_next_of(fork)
            {
                return true;
            }
        }
        false
    }

    /// Starts the next overtaking of the fork at the end of the path. If it has none, puts back what it set aside.
    fn run_next_of(&mut self, mut fork: Box<Fork>) -> bool {
        let depth = self.nodes.len();
        self.strict.retain(|&above| above < depth);
        while let Some(overtaking) = fork.take_next() {
            self.planned_steps -= overtaking.steps.len();
            self.known_to_remain -= 1;
            if !overtaking
                .suspects
                .iter()
                .any(|&suspect| self.is_ruled_out(suspect))
            {
                self.strict.extend(fork.rules_out.then_some(depth));
                self.plan = overtaking.steps;
                self.plan.reverse();
                (self.fork, self.fresh_from) = (Some(fork), depth);
                return true;
            }
        }
        if !fork.set_aside.is_empty() {
            self.nodes.append(&mut fork.set_aside);
            self.nodes[depth].fork = Some(fork);
            let is_strict =
                |node: &Node| node.frozen && node.fork.as_ref().is_some_and(|fork| fork.rules_out);
            self.strict
                .extend((depth..self.nodes.len()).filter(|&below| is_strict(&self.nodes[below])));
        }
        false
    }

    /// Keeps memory small when one node gathers many overtakings while its own step is explored.
    fn run_fullest_fork_early(&mut self) -> bool {
        let waiting = |node: &Node| {
            node.fork
                .as_ref()
                .filter(|_| !node.frozen)
                .map_or(0, |fork| fork.planned_steps)
        };
        let fullest = (0..self.nodes.len()).max_by_key(|&depth| waiting(&self.nodes[depth]));
        let Some(depth) =
            fullest.filter(|&depth| waiting(&self.nodes[depth]) > MOST_PLANNED_STEPS / 8)
        else {
            return false;
        };
        let mut set_aside = self.nodes.split_off(depth);
        let mut fork = set_aside[0].fork.take().unwrap_or_default();
        fork.set_aside = set_aside;
        self.run_next_of(fork)
    }

    fn is_ruled_out(&self, fingerprint: u64) -> bool {
        self.strict
            .iter()
            .filter_map(|&depth| self.nodes[depth].fork.as_ref())
            .any(|fork| fork.forbids(fingerprint))
    }

    /// Where the schedule just run left the path: the step, what it was, and what it is now.
    pub fn difference(&self, world: &World) -> Option<(u32, Option<Op>, Option<Op>)> {
        let (step, now) = match self.interruption {
            Some(Interruption::Differs(step, now)) => (step, now),
            None if (world.steps as usize) < self.nodes.len() || !self.plan.is_empty() => {
                (world.steps, None)
            }
            _ => return None,
        };
        Some((step, self.nodes.get(step as usize).map(|node| node.op), now))
    }

    /// Whether no schedule has yet taken this step after the steps that come before it.
    pub fn is_untried(&self, step: u32) -> bool {
        step as usize >= self.nodes.len()
    }

    fn can_run(&self, world: &World, task: TaskId) -> bool {
        world.is_enabled(task) && !self.spins.is_held(task)
    }

    fn is_on_offer(&mut self, world: &World, task: TaskId) -> bool {
        let op = &world[task].op;
        self.can_run(world, task) && {
            self.strict.is_empty() || !can_overtake_together(op.kind) || {
                self.fingerprints.catch_up(world);
                !self.is_ruled_out(self.fingerprints.pending(task, op))
            }
        }
    }

    /// With no plan the running task goes on, so that a loop which can end by itself does.
    fn unplanned(&mut self, world: &World) -> TaskId {
        if self.is_on_offer(world, world.current) {
            return world.current;
        }
        let mut enabled = std::mem::take(&mut self.enabled);
        enabled.clear();
        enabled.extend(world.enabled().filter(|&task| !self.spins.is_held(task)));
        enabled.sort_unstable();
        let task = enabled
            .iter()
            .copied()
            .find(|&task| self.is_on_offer(world, task))
            .unwrap_or_else(|| {
                // The schedule is still run to its end, for the races of the steps before this.
                self.redundant_from.get_or_insert(self.nodes.len());
                enabled[0]
            });
        self.enabled = enabled;
        task
    }

    fn extend(&mut self, world: &World) -> Pick {
        let (task, value, frozen) = match self.plan.pop() {
            None => (self.unplanned(world), 0, false),
            Some(Planned { lineage, value }) => {
                let task = world
                    .task_ids()
                    .find(|&task| world[task].lineage == lineage);
                match task.filter(|&task| self.can_run(world, task) && value < world.ways(task)) {
                    Some(task) => (task, value, true),
                    None => return self.differ(world, task),
                }
            }
        };
        let (op, ways, tries_every_way) = (world[task].op, world.ways(task), self.plan.is_empty());
        self.nodes.push(Node {
            task,
            op,
            value,
            ways,
            tries_every_way,
            frozen,
            fork: self.fork.take(),
        });
        Pick::Task(task)
    }

    #[cold]
    fn differ(&mut self, world: &World, task: Option<TaskId>) -> Pick {
        let now = task
            .and_then(|task| world.tasks.get(task.index()))
            .map(|task| task.op);
        self.interruption = Some(Interruption::Differs(world.steps, now));
        Pick::Halt
    }

    fn anyone_can_run(&self, world: &World) -> bool {
        self.can_run(world, world.current) || world.enabled().any(|task| !self.spins.is_held(task))
    }

    #[cold]
    fn give_up(&mut self, world: &mut World, reason: String) -> Pick {
        self.interruption = Some(Interruption::Endless(reason));
        world.detail = Detail::Choices;
        self.fallback
            .insert(Fair::new(Walk::FINE, Dice::fixed(u32::MAX)))
            .pick(world)
    }

    fn pick_afresh(&mut self, world: &mut World) -> Pick {
        if let Some(fallback) = &mut self.fallback {
            return fallback.pick(world);
        }
        let step = world.steps;
        if !self.anyone_can_run(world) {
            self.pauses.push(step);
            match self.spins.release(world) {
                Quiet::Released => {}
                Quiet::Idle => return Pick::Idle,
                Quiet::Hopeless => {
                    return self.give_up(
                        world,
                        "a loop waits for something that the engine cannot see".into(),
                    );
                }
            }
        }
        match self.nodes.get(step as usize) {
            Some(node) if self.is_as_before(world, node) => Pick::Task(node.task),
            Some(node) => self.differ(world, Some(node.task)),
            None if step < self.step_limit => self.extend(world),
            None if self.spins.learn(world) => {
                self.interruption = Some(Interruption::NewSpinLoop);
                Pick::Halt
            }
            None => self.give_up(
                world,
                format!("a schedule can run for more than {step} steps"),
            ),
        }
    }

    #[inline(always)]
    fn is_as_before(&self, world: &World, node: &Node) -> bool {
        self.can_run(world, node.task)
            && world[node.task].op.repeats(&node.op)
            && world.ways(node.task) == node.ways
    }
}

impl Node {
    fn has_another_way(&self) -> bool {
        self.tries_every_way && self.value + 1 < self.ways
    }
}

impl Scheduler for Path {
    fn pick(&mut self, world: &mut World) -> Pick {
        if self.fallback.is_none() {
            self.spins.observe(world);
        }
        match self.nodes.get(world.steps as usize) {
            Some(node) if self.is_as_before(world, node) => Pick::Task(node.task),
            _ => self.pick_afresh(world),
        }
    }

    fn choose(&mut self, world: &World, ways: u32) -> u32 {
        match &mut self.fallback {
            Some(fallback) => fallback.choose(world, ways),
            None => self.nodes[world.this_step() as usize].value,
        }
    }
}
