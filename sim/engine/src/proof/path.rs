//! The path: the scheduler of an exhaustive search, and its stack.
//!
//! Invariant: node `n` stands for step `n` of the schedule being run. A task that
//! sleeps at a node leads only to orders that other schedules cover.

use super::spin::{Quiet, Spins};
use super::tree::{Branches, ObjectName, Plan, Tree};
use crate::op::{Access, Op, TaskId};
use crate::schedulers::{Dice, Fair, Pick, Scheduler, Walk};
use crate::world::{Detail, World};

/// The longest schedule that a proof follows. A loop that goes on for this long is taken to wait.
const MAX_PROOF_STEPS: u32 = 100_000;

/// A task's step, and the way that it goes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Turn {
    pub task: TaskId,
    pub value: u32,
    pub op: Op,
}

pub(super) struct Node {
    turn: Turn,
    ways: u32,
    /// Whether the other ways of its step were all added to `branches`.
    pub all_ways_planned: bool,
    /// How many objects existed, all of which keep their numbers below this node.
    pub objects: u32,
    sleepers: std::ops::Range<usize>,
    pub branches: Branches,
}

pub(super) enum Interruption {
    /// A loop turned out to be a wait, which changes what there is to search.
    NewSpinLoop,
    Endless(String),
    /// A task did not do at this step what it did before.
    Differs(u32, Option<Op>),
}

pub(super) struct Path {
    pub nodes: Vec<Node>,
    pub tree: Tree,
    pub spins: Spins,
    /// The steps that came just after a moment when no task could run.
    pub pauses: Vec<u32>,
    /// The node at which every enabled task slept, if there was one.
    pub redundant_from: Option<usize>,
    pub interruption: Option<Interruption>,
    /// The sleepers of each node in turn, and last those of the node to come.
    sleepers: Vec<Turn>,
    next_sleepers: usize,
    next_branches: Branches,
    /// Whether the node that was backtracked to has yet to be reached.
    at_branch_point: bool,
    step_limit: u32,
    /// Finishes a schedule that the proof has given up on, in case it is a livelock.
    fallback: Option<Fair<Walk>>,
    enabled: Vec<TaskId>,
}

impl Path {
    pub fn new(max_steps: u32) -> Self {
        Self {
            nodes: Vec::new(),
            tree: Tree::default(),
            spins: Spins::default(),
            pauses: Vec::new(),
            redundant_from: None,
            interruption: None,
            sleepers: Vec::new(),
            next_sleepers: 0,
            next_branches: Branches::NONE,
            at_branch_point: false,
            step_limit: MAX_PROOF_STEPS.min(max_steps / 2),
            fallback: None,
            enabled: Vec::new(),
        }
    }

    /// Forgets everything but which loops are waits.
    pub fn start_over(&mut self) {
        *self = Self {
            spins: std::mem::take(&mut self.spins),
            step_limit: self.step_limit,
            ..Self::new(0)
        };
    }

    pub fn rewind(&mut self) {
        self.pauses.clear();
        if !self.at_branch_point {
            // Plans may be left over from a schedule that ended before they did.
            self.next_branches = self.tree.retain(self.next_branches, |_| false);
        }
        self.spins.rewind();
    }

    pub fn sleepers(&self, node: usize) -> &[Turn] {
        &self.sleepers[self.nodes[node].sleepers.clone()]
    }

    /// Goes back to the deepest node with a branch left. If none has one, leaves the path as it is.
    pub fn backtrack(&mut self) -> bool {
        let live = self.redundant_from.unwrap_or(self.nodes.len());
        let Some(depth) = self.nodes[..live]
            .iter()
            .rposition(|node| !node.branches.is_empty())
        else {
            return false;
        };
        let node = &self.nodes[depth];
        self.sleepers.truncate(node.sleepers.end);
        self.sleepers.push(node.turn);
        (self.next_sleepers, self.next_branches) = (node.sleepers.start, node.branches);
        self.nodes.truncate(depth);
        self.redundant_from = None;
        self.at_branch_point = true;
        true
    }

    /// Where the schedule just run left the path: the step, what it was, and what it is now.
    pub fn difference(&self, world: &World) -> Option<(u32, Option<Op>, Option<Op>)> {
        let (step, now) = match self.interruption {
            Some(Interruption::Differs(step, now)) => (step, now),
            None if (world.steps as usize) < self.nodes.len() || self.at_branch_point => {
                (world.steps, None)
            }
            _ => return None,
        };
        Some((
            step,
            self.nodes.get(step as usize).map(|node| node.turn.op),
            now,
        ))
    }

    fn can_run(&self, world: &World, task: TaskId) -> bool {
        world.is_enabled(task) && !self.spins.is_held(task)
    }

    /// The first way that `task` can go without being asleep.
    fn waking_value(&self, world: &World, task: TaskId) -> Option<u32> {
        (0..world.ways(task)).find(|&value| !self.is_asleep(task, value))
    }

    fn is_asleep(&self, task: TaskId, value: u32) -> bool {
        self.sleepers[self.next_sleepers..]
            .iter()
            .any(|turn| turn.task == task && turn.value == value)
    }

    /// Takes the next planned step that can be taken, and leaves its siblings for the node.
    fn planned(&mut self, world: &World) -> Option<(TaskId, u32, Branches)> {
        let task_of = |plan: &Plan| {
            world
                .task_ids()
                .find(|&task| world[task].lineage == plan.lineage)
        };
        let mut tree = std::mem::take(&mut self.tree);
        let feasible = tree.retain(self.next_branches, |plan| {
            let task = task_of(plan).filter(|&task| self.can_run(world, task));
            task.is_some_and(|task| {
                plan.value < world.ways(task) && !self.is_asleep(task, plan.value)
            })
        });
        self.tree = tree;
        self.next_branches = Branches::NONE;
        let branch = self.tree.pop(feasible)?;
        self.next_branches = branch.children;
        Some((task_of(&branch.plan)?, branch.plan.value, branch.siblings))
    }

    /// With no plan the running task goes on, so that a loop which can end by itself does.
    fn unplanned(&mut self, world: &World) -> (TaskId, u32) {
        if self.can_run(world, world.current)
            && let Some(value) = self.waking_value(world, world.current)
        {
            return (world.current, value);
        }
        world.list_enabled(&mut self.enabled);
        let runnable = self
            .enabled
            .iter()
            .copied()
            .filter(|&task| !self.spins.is_held(task));
        let awake = runnable
            .clone()
            .filter_map(|task| Some((task, self.waking_value(world, task)?)))
            .min();
        awake.unwrap_or_else(|| {
            self.redundant_from.get_or_insert(self.nodes.len());
            (runnable.min().expect("some task can run"), 0)
        })
    }

    fn extend(&mut self, world: &World) -> TaskId {
        self.at_branch_point = false;
        let planned = if self.next_branches.is_empty() {
            None
        } else {
            self.planned(world)
        };
        let (task, value, mut branches) = planned.unwrap_or_else(|| {
            let (task, value) = self.unplanned(world);
            (task, value, Branches::NONE)
        });
        let (op, ways) = (world[task].op, world.ways(task));
        let sleepers = self.next_sleepers..self.sleepers.len();
        // While others sleep, a bare choice is reversed like a race, so that no way of it is run in vain.
        let others_sleep = || {
            self.sleepers[sleepers.clone()]
                .iter()
                .any(|turn| turn.task != task)
        };
        let all_ways_planned = ways == 1 || op.kind.access() != Access::Local || !others_sleep();
        if ways > 1 && all_ways_planned && self.redundant_from.is_none() {
            branches = self.with_other_ways(world, Turn { task, value, op }, branches);
        }
        self.next_sleepers = sleepers.end;
        for index in sleepers.clone() {
            let sleeper = self.sleepers[index];
            if sleeper.task != task && !sleeper.op.conflicts(&op) {
                self.sleepers.push(sleeper);
            }
        }
        let objects = world.objects.len() as u32;
        self.nodes.push(Node {
            turn: Turn { task, value, op },
            ways,
            all_ways_planned,
            objects,
            sleepers,
            branches,
        });
        task
    }

    fn with_other_ways(&mut self, world: &World, turn: Turn, mut branches: Branches) -> Branches {
        let lineage = world[turn.task].lineage;
        let mut covered = vec![false; world.ways(turn.task) as usize];
        covered[turn.value as usize] = true;
        for sleeper in self.sleepers[self.next_sleepers..]
            .iter()
            .filter(|sleeper| sleeper.task == turn.task)
        {
            covered
                .get_mut(sleeper.value as usize)
                .into_iter()
                .for_each(|way| *way = true);
        }
        let mut rest = branches;
        while let Some(branch) = self.tree.first(rest) {
            if branch.plan.lineage == lineage {
                covered[branch.plan.value as usize] = true;
            }
            rest = branch.siblings;
        }
        for value in (0..covered.len()).rev().filter(|&value| !covered[value]) {
            let (object, access) = (ObjectName(turn.op.object.0), turn.op.kind.access());
            let plan = Plan {
                lineage,
                value: value as u32,
                object,
                access,
            };
            branches = self.tree.prepend(plan, Branches::NONE, branches);
        }
        branches
    }

    fn anyone_can_run(&mut self, world: &World) -> bool {
        if self.can_run(world, world.current) {
            return true;
        }
        world.list_enabled(&mut self.enabled);
        self.enabled.iter().any(|&task| !self.spins.is_held(task))
    }

    #[cold]
    fn give_up(&mut self, world: &mut World, reason: String) -> Pick {
        self.interruption = Some(Interruption::Endless(reason));
        world.detail = Detail::Choices;
        self.fallback
            .insert(Fair::new(Walk, Dice::fixed(u32::MAX)))
            .pick(world)
    }
}

impl Scheduler for Path {
    fn pick(&mut self, world: &mut World) -> Pick {
        if let Some(fallback) = &mut self.fallback {
            return fallback.pick(world);
        }
        self.spins.observe(world);
        let step = world.steps;
        let known = self
            .nodes
            .get(step as usize)
            .map(|node| (node.turn, node.ways));
        if !known.is_some_and(|(turn, _)| self.can_run(world, turn.task))
            && !self.anyone_can_run(world)
        {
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
        if let Some((turn, ways)) = known {
            let now = world.tasks.get(turn.task.index()).map(|task| task.op);
            if self.can_run(world, turn.task)
                && now.is_some_and(|op| op.repeats(&turn.op))
                && world.ways(turn.task) == ways
            {
                return Pick::Task(turn.task);
            }
            self.interruption = Some(Interruption::Differs(step, now));
            return Pick::Halt;
        }
        if step < self.step_limit {
            return Pick::Task(self.extend(world));
        }
        if self.spins.learn(world) {
            self.interruption = Some(Interruption::NewSpinLoop);
            return Pick::Halt;
        }
        self.give_up(
            world,
            format!("a task can run for {step} steps while others wait their turn"),
        )
    }

    fn choose(&mut self, world: &World, ways: u32) -> u32 {
        match &mut self.fallback {
            Some(fallback) => fallback.choose(world, ways),
            None => self.nodes[world.this_step() as usize].turn.value,
        }
    }
}
