//! Holding: drive some tasks into one window, keep them there, and let the rest run through it.
//!
//! Most races need just that. Windows are places in the source and not steps, so one
//! that is passed once, late in a long task, is as easy to hit as any other.

use std::collections::VecDeque;
use std::rc::Rc;

use super::profile::{Role, Window, window_key};
use super::{Policy, Profile, Witness};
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
    only: Option<Role>,
    passage: Passage,
}

struct Racer {
    priority: u32,
    previous: u64,
    /// For each trap, how many more passages remain before it springs. 0 is never.
    countdown: [u32; 2],
    held: bool,
}

impl Racer {
    /// Tasks that are yet to reach a trap go first, and held ones last, with rank 0.
    fn rank(&self) -> u64 {
        let [first, second] = self.countdown.map(|left| u64::from(left > 0));
        u64::from(!self.held) * (1 << 34 | first << 33 | second << 32 | u64::from(self.priority))
    }
}

impl Trap {
    /// Which of its passages catches the task in `role`, or 0 if none does.
    fn countdown(&self, profile: &Profile, role: Role) -> u32 {
        let count = profile.windows[self.window].passages.most(role);
        match self.passage {
            _ if count == 0 || self.only.is_some_and(|only| only != role) => 0,
            Passage::First => 1,
            Passage::Last => count,
            Passage::Share(share) => 1 + ((u64::from(count) * u64::from(share)) >> 32) as u32,
        }
    }
}

pub(crate) struct Hold {
    profile: Rc<Profile>,
    traps: [Option<Trap>; 2],
    /// One in this many contended steps reshuffles its task.
    jitter: Option<usize>,
    racers: Vec<Racer>,
    held: VecDeque<TaskId>,
    yields: u32,
    announced: u32,
}

impl Window {
    /// Rare windows in the middle of something come first.
    fn promise(&self) -> impl Ord + use<> {
        let passages = self.passages.most_of_any;
        let cost = u32::from(!self.midway) + u32::from(passages > 2);
        (2 * self.times_held + cost, passages)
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
        if let Some(way) = profile.way_to(chosen).filter(|_| chosen.times_held == 1) {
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
                only: chosen.passages.some_role(rng),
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
                .passages
                .some_role(rng)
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
            racers: Vec::with_capacity(profile.most_tasks),
            held: VecDeque::new(),
            yields: 0,
            announced: 0,
        }
    }

    fn meet_new_tasks(&mut self, world: &mut World, rng: &mut Rng) {
        for task in world.tasks_since(&mut self.racers.len()) {
            let role = self.profile.role_of(&world[task]);
            let countdown = |trap: Trap| trap.countdown(&self.profile, role);
            let racer = Racer {
                priority: rng.next() as u32,
                previous: 0,
                countdown: self.traps.map(|trap| trap.map_or(0, countdown)),
                // A way to a window leaves its task as the only one held.
                held: self.held.front() == Some(&task),
            };
            world.set_rank(task, racer.rank());
            self.racers.push(racer);
        }
    }

    /// Looks at what the running task has announced. Says whether it can simply go on.
    #[inline(always)]
    fn lets_pass(&mut self, world: &World, rng: &mut Rng) -> bool {
        let (task, op) = (world.current, &world[world.current].op);
        let racer = &mut self.racers[task.index()];
        if std::mem::replace(&mut self.announced, world.steps) == world.steps || racer.held {
            return false;
        }
        let key = world.op_key(op);
        let window = window_key(&mut racer.previous, op, key);
        for (trap, countdown) in self.traps.iter().zip(&mut racer.countdown) {
            if *countdown > 0
                && trap.is_some_and(|trap| self.profile.windows[trap.window].key == window)
            {
                *countdown -= 1;
                racer.held |= *countdown == 0;
            }
        }
        if racer.held {
            self.held.push_back(task);
        } else if op.kind == OpKind::Yield {
            self.yields += 1;
            racer.priority = rng.next() as u32;
        } else if !self.profile.matters(op, key) {
            return world.is_enabled(task);
        } else if self.jitter.is_some_and(|odds| rng.one_in(odds)) {
            racer.priority = rng.next() as u32;
        }
        false
    }

    /// Lets go of the task that has been held longest, of those that can run.
    fn release(&mut self, world: &World) -> Option<TaskId> {
        let index = self.held.iter().position(|&task| world.is_enabled(task))?;
        let task = self.held.remove(index)?;
        let racer = &mut self.racers[task.index()];
        (racer.held, racer.priority) = (false, u32::MAX);
        Some(task)
    }
}

impl Policy for Hold {
    fn pick(&mut self, world: &mut World, rng: &mut Rng) -> Option<TaskId> {
        self.profile.wave_glue_through(world);
        if self.racers.len() < world.tasks.len() {
            self.meet_new_tasks(world, rng);
        }
        if self.lets_pass(world, rng) {
            return Some(world.current);
        }
        let rank = self.racers[world.current.index()].rank();
        if rank != world[world.current].rank {
            world.set_rank(world.current, rank);
        }
        let best = world.best_enabled()?;
        if !self.racers[best.index()].held && self.yields <= YIELDS_BEFORE_RELEASE {
            return Some(best);
        }
        self.yields = 0;
        self.release(world).or_else(|| world.random_enabled(rng))
    }
}
