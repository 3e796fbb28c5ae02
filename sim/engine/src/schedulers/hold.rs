//! Holding: drive some tasks into one window, keep them there, and let the rest run through it.
//!
//! Most races need just that. Windows are places in the source and not steps, so one
//! that is passed once, late in a long task, is as easy to hit as any other.

use std::collections::VecDeque;
use std::rc::Rc;

use super::profile::{Window, window_key};
use super::{Policy, Profile, Witness, entry};
use crate::op::{OpKind, TaskId};
use crate::rng::Rng;
use crate::world::World;

/// Others that have yielded this often are waiting for a held task.
const YIELDS_BEFORE_RELEASE: u32 = 16;

/// Which passage through the window is held.
#[derive(Clone, Copy)]
enum Passage {
    First,
    Last,
    /// This far through the passages, out of 2³².
    Share(u32),
}

#[derive(Clone, Copy)]
struct Trap {
    window: usize,
    /// The one task that it catches, if it does not catch all.
    only: Option<u64>,
    passage: Passage,
}

#[derive(Clone, Copy, Default)]
struct Runner {
    priority: u32,
    previous: u64,
    /// For each trap, how many more passages remain before it springs. 0 is never.
    countdown: [u32; 2],
    held: bool,
}

pub(crate) struct Hold {
    profile: Rc<Profile>,
    traps: [Option<Trap>; 2],
    /// One in this many contended steps reshuffles its task.
    jitter: Option<usize>,
    runners: Vec<Runner>,
    held: VecDeque<TaskId>,
    yields: u32,
    announced: u32,
    enabled: Vec<TaskId>,
}

impl Window {
    /// Rare windows in the middle of something come first.
    fn promise(&self) -> impl Ord + use<> {
        let passages = self.counts.values().max().copied().unwrap_or(0);
        let cost = u32::from(!self.midway) + u32::from(passages > 2);
        (2 * self.times_held + cost, passages)
    }

    fn some_task(&self, rng: &mut Rng) -> Option<u64> {
        self.counts
            .keys()
            .nth(rng.below(self.counts.len()))
            .copied()
    }
}

impl Hold {
    /// Holds the most promising window of those held least, and counts that in the profile.
    /// A window that is seldom reached comes with a way there.
    pub fn next_in_turn(
        profile: &mut Rc<Profile>,
        rng: &mut Rng,
    ) -> Option<(Self, Option<Witness>)> {
        let rank = |&number: &usize| profile.windows[number].promise();
        let window = (0..profile.windows.len()).rev().min_by_key(rank)?;
        Rc::make_mut(profile).windows[window].times_held += 1;
        let chosen = &profile.windows[window];
        if let Some(way) = profile.way_to(window).filter(|_| chosen.times_held == 1) {
            return Some((Self::at_end_of(&way, profile), Some(way)));
        }
        let trap = match chosen.times_held {
            1 => Trap {
                window,
                only: None,
                passage: Passage::First,
            },
            2 => Trap {
                window,
                only: chosen.some_task(rng),
                passage: Passage::Last,
            },
            _ => return Some((Self::at_random(profile, rng)?, None)),
        };
        Some((Self::new(profile, [Some(trap), None], None), None))
    }

    /// Holds the task that `way` leaves at its window.
    fn at_end_of(way: &Witness, profile: &Rc<Profile>) -> Self {
        Self {
            held: VecDeque::from([way.task]),
            ..Self::new(profile, [None; 2], None)
        }
    }

    /// Holds one or two windows, drawn at random.
    pub fn at_random(profile: &Rc<Profile>, rng: &mut Rng) -> Option<Self> {
        let jitter = [None, None, Some(2), Some(8)][rng.below(4)];
        let both = rng.one_in(2);
        let mut trap = || {
            let window = rng.below(profile.windows.len());
            let only = profile
                .windows
                .get(window)?
                .some_task(rng)
                .filter(|_| rng.one_in(2));
            let share = Passage::Share(rng.next() as u32);
            Some(Trap {
                window,
                only,
                passage: [Passage::First, Passage::Last, share, share][rng.below(4)],
            })
        };
        Some(Self::new(
            profile,
            [Some(trap()?), trap().filter(|_| both)],
            jitter,
        ))
    }

    fn new(profile: &Rc<Profile>, traps: [Option<Trap>; 2], jitter: Option<usize>) -> Self {
        Self {
            profile: profile.clone(),
            traps,
            jitter,
            runners: Vec::new(),
            held: VecDeque::new(),
            yields: 0,
            announced: 0,
            enabled: Vec::new(),
        }
    }

    fn meet_new_tasks(&mut self, world: &World, rng: &mut Rng) {
        for task in world.task_ids().skip(self.runners.len()) {
            let lineage = world[task].lineage;
            let countdown = self.traps.map(|trap| {
                let Some(trap) = trap.filter(|trap| trap.only.is_none_or(|only| only == lineage))
                else {
                    return 0;
                };
                match (
                    self.profile.windows[trap.window].counts.get(&lineage),
                    trap.passage,
                ) {
                    (None, _) => 0,
                    (Some(_), Passage::First) => 1,
                    (Some(&count), Passage::Last) => count,
                    (Some(&count), Passage::Share(share)) => {
                        1 + ((u64::from(count) * u64::from(share)) >> 32) as u32
                    }
                }
            });
            *entry(&mut self.runners, task, Runner::default) = Runner {
                priority: rng.next() as u32,
                countdown,
                held: self.held.contains(&task),
                ..Runner::default()
            };
        }
    }

    /// Looks at what the running task has announced. Says whether it can simply go on.
    fn lets_pass(&mut self, world: &World, rng: &mut Rng) -> bool {
        let (task, op) = (world.current, &world[world.current].op);
        if std::mem::replace(&mut self.announced, world.steps) == world.steps {
            return false;
        }
        let runner = &mut self.runners[task.index()];
        let key = world.op_key(op);
        let window = window_key(&mut runner.previous, op, key);
        for (trap, countdown) in self.traps.iter().zip(&mut runner.countdown) {
            if *countdown > 0
                && trap.is_some_and(|trap| self.profile.windows[trap.window].key == window)
            {
                *countdown -= 1;
                runner.held |= *countdown == 0;
            }
        }
        if runner.held {
            if !self.held.contains(&task) {
                self.held.push_back(task);
            }
            return false;
        }
        if op.kind == OpKind::Yield {
            self.yields += 1;
            runner.priority = rng.next() as u32;
        } else if !self.profile.matters(op, key) {
            return world.is_enabled(task);
        } else if self.jitter.is_some_and(|odds| rng.one_in(odds)) {
            runner.priority = rng.next() as u32;
        }
        false
    }
}

impl Policy for Hold {
    fn pick(&mut self, world: &mut World, rng: &mut Rng) -> Option<TaskId> {
        if self.runners.len() < world.tasks.len() {
            self.meet_new_tasks(world, rng);
        }
        if self.lets_pass(world, rng) {
            return Some(world.current);
        }
        world.list_enabled(&mut self.enabled);
        let impatient = self.yields > YIELDS_BEFORE_RELEASE;
        let urgency = |&task: &TaskId| {
            let runner = &self.runners[task.index()];
            (
                runner.countdown.map(|left| left > 0 && !impatient),
                runner.priority,
            )
        };
        let free = self
            .enabled
            .iter()
            .copied()
            .filter(|task| !self.runners[task.index()].held)
            .max_by_key(urgency);
        if free.is_some() && !impatient {
            return free;
        }
        self.yields = 0;
        let Some(index) = self.held.iter().position(|&task| world.is_enabled(task)) else {
            return free.or(self.enabled.first().copied());
        };
        let task = self.held.remove(index)?;
        self.runners[task.index()].held = false;
        self.runners[task.index()].priority = u32::MAX;
        Some(task)
    }
}
