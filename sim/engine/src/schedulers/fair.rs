//! Fairness: keeps a biased policy from starving a task for ever.
//!
//! Invariant: a schedule reaches the step limit only after all its enabled tasks
//! have long been taking turns, so that a livelock is the body's and not ours. The
//! clock moves past runnable tasks only when they all spin without effect, or in a
//! body that has once kept it still for half of the step limit.

use super::{Pick, Scheduler};
use crate::op::{OpKind, TaskId};
use crate::rng::Rng;
use crate::world::{Activity, World};

/// The fewest steps that pass between looks at whether anything is changing.
const WINDOW: u32 = 1024;

const LONGEST_TURN: usize = 16;
/// A window with this many steps for each task misses a given one less than once in 10¹².
const STEPS_FOR_EACH_TASK: usize = 16 * LONGEST_TURN;

/// A way to pick tasks, with no duty to be fair.
pub(crate) trait Policy {
    /// An enabled task, if there is one.
    fn pick(&mut self, world: &mut World, rng: &mut Rng) -> Option<TaskId>;

    /// Hears that `task` takes the next step without this policy being asked.
    fn overruled(&mut self, _world: &World, _task: TaskId) {}

    /// Decides a choice. `None` leaves it to chance.
    fn choose(&mut self, _world: &World, _ways: u32) -> Option<u32> {
        None
    }
}

/// The chances of one schedule.
pub(crate) struct Dice {
    pub rng: Rng,
    /// One in this many chances of a fault, and of a stall, is taken.
    pub fault_odds: usize,
    pub stall_odds: usize,
    /// The number of steps after which the policy is no longer followed.
    pub patience: u32,
    /// Whether the body is known to have a busy loop that only a sleeper ends.
    pub is_busy: bool,
}

impl Dice {
    /// Injects nothing, and follows the policy for `patience` steps.
    pub fn fixed(patience: u32) -> Self {
        Self {
            rng: Rng::new(0, 0),
            fault_odds: usize::MAX,
            stall_odds: usize::MAX,
            patience,
            is_busy: false,
        }
    }
}

pub(crate) struct Fair<P> {
    pub policy: P,
    dice: Dice,
    /// The step from which `pick` has more to do than ask the policy.
    attention_at: u32,
    window_ends: u32,
    window: u32,
    activity: Activity,
    /// How many windows in a row got nowhere. After one the turns are fair, and after two the clock moves.
    idle_windows: u32,
    turn_left: usize,
}

impl<P: Policy> Fair<P> {
    pub fn new(policy: P, dice: Dice) -> Self {
        Self {
            policy,
            dice,
            attention_at: 0,
            window_ends: 0,
            window: WINDOW,
            activity: Activity::default(),
            idle_windows: 0,
            turn_left: 0,
        }
    }

    /// A window is long enough for every task that can run to have turns, if the step limit allows.
    fn begin_window(&mut self, world: &World) {
        let turns = world.enabled().count().saturating_mul(STEPS_FOR_EACH_TASK);
        let window = turns
            .max(self.window as usize)
            .min(world.max_steps as usize / 8);
        self.window_ends = world.steps.saturating_add(window as u32);
        self.activity = world.activity;
    }

    #[inline(never)]
    fn pick_with_care(&mut self, world: &mut World) -> Pick {
        if self.window_ends == 0 {
            self.begin_window(world);
        } else if world.steps >= self.window_ends {
            let (now, then) = (world.activity, self.activity);
            // Polling data under a lock looks like work, unless the loop also yields.
            let idle = now.changes == then.changes
                && (now.lock_writes == then.lock_writes || now.yields != then.yields);
            let busy_limit = if self.dice.is_busy {
                WINDOW
            } else {
                world.max_steps / 2
            };
            let busy = world.steps - world.clock.moved_at >= busy_limit && world.can_advance();
            self.dice.is_busy |= busy;
            world.clock.was_hurried |= busy;
            self.idle_windows = if idle || busy {
                self.idle_windows + 1
            } else {
                0
            };
            let stuck = self.idle_windows >= 2 && world.can_advance();
            // Once the clock has had to move past a spinning task, it will often have to.
            if stuck {
                self.window = 0;
            }
            self.begin_window(world);
            if stuck {
                return Pick::Idle;
            }
        }
        if self.idle_windows == 0 && world.steps < self.dice.patience {
            self.attention_at = self.window_ends.min(self.dice.patience);
            return self.policy.pick(world, &mut self.dice.rng).into();
        }
        self.attention_at = 0;
        if self.turn_left > 0 && world.is_enabled(world.current) {
            self.turn_left -= 1;
            return Pick::Task(world.current);
        }
        self.turn_left = self.dice.rng.below(LONGEST_TURN);
        world.random_enabled(&mut self.dice.rng).into()
    }
}

impl<P: Policy> Scheduler for Fair<P> {
    #[inline(always)]
    fn pick(&mut self, world: &mut World) -> Pick {
        if world.steps >= self.attention_at {
            return self.pick_with_care(world);
        }
        self.policy.pick(world, &mut self.dice.rng).into()
    }

    fn choose(&mut self, world: &World, ways: u32) -> u32 {
        if let Some(value) = self.policy.choose(world, ways) {
            return value;
        }
        let rng = &mut self.dice.rng;
        let odds = match world[world.current].op.kind {
            OpKind::Fault => self.dice.fault_odds,
            OpKind::Stall => self.dice.stall_odds,
            _ => return rng.below(ways as usize) as u32,
        };
        if rng.one_in(odds) {
            1 + rng.below(ways as usize - 1) as u32
        } else {
            0
        }
    }
}
