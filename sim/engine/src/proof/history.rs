//! The happens-before order of one schedule, and the races in it.
//!
//! Invariant: a step's vector clock counts, for each task, the steps of that task
//! which must come before it or are it.

use super::path::Path;
use crate::op::{Access, ObjectId, TaskId, guard};
use crate::world::{Event, World};

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Links {
    task: TaskId,
    /// None if its access is local.
    object: ObjectId,
    fingerprint: u64,
    /// How many steps its task took before it.
    rank: u32,
    own_previous: u32,
    /// The previous step on its object, and the latest whose access was another.
    previous: u32,
    previous_unlike: u32,
}

#[derive(Default)]
pub(super) struct History {
    tasks: usize,
    clocks: Vec<u32>,
    links: Vec<Links>,
    /// The steps of each task.
    steps: Vec<Vec<u32>>,
    /// `(earlier, later)`: the later step could have been taken in place of the earlier.
    pub races: Vec<(u32, u32)>,
    last_use: Vec<u32>,
    pause_clock: Vec<u32>,
    /// What the step in hand is known to follow, through its own task and the races found so far.
    covered: Vec<u32>,
}

#[inline(always)]
pub(super) fn join(clock: &mut [u32], other: &[u32]) {
    for (mine, &theirs) in clock.iter_mut().zip(other) {
        *mine = theirs.max(*mine);
    }
}

impl History {
    #[inline(always)]
    pub fn clock(&self, step: u32) -> &[u32] {
        &self.clocks[step as usize * self.tasks..][..self.tasks]
    }

    /// Whether `step`, which is `event`, is one of those that `clock` counts.
    #[inline(always)]
    pub fn is_within(&self, step: u32, event: &Event, clock: &[u32]) -> bool {
        clock[event.task.index()] > self.links[step as usize].rank
    }

    #[inline(always)]
    pub fn steps_of(&self, task: usize) -> &[u32] {
        &self.steps[task]
    }

    /// The clock of what a step follows whatever happens on its object: its task's last step.
    pub fn own_past(&self, step: u32) -> &[u32] {
        self.clock(self.links[step as usize].own_previous)
    }

    /// The earlier steps on the object of `step`, latest first.
    pub fn previous_uses(&self, step: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(self.previous_use(step), |&step| self.previous_use(step))
    }

    pub fn previous_use(&self, step: u32) -> Option<u32> {
        Some(self.links[step as usize].previous).filter(|&previous| previous != NONE)
    }

    /// Forgets all but the steps with which both the last schedule and this one begin, and counts those.
    fn keep_shared_steps(&mut self, world: &World, path: &Path) -> u32 {
        let tasks = world.tasks.len();
        let same_width = std::mem::replace(&mut self.tasks, tasks) == tasks;
        let pairs = self.links.iter().zip(&path.fingerprints.steps);
        let shared = pairs
            .take(if same_width { path.fresh_from } else { 0 })
            .take_while(|(links, print)| links.fingerprint == print.own)
            .count();
        for links in self.links.drain(shared..).rev() {
            self.steps[links.task.index()].pop();
            if links.object != ObjectId::NONE {
                self.last_use[links.object.index()] = links.previous;
            }
        }
        self.clocks.truncate(shared * tasks);
        self.clocks.resize(world.log.events.len() * tasks, 0);
        self.steps
            .resize_with(tasks.max(self.steps.len()), Vec::new);
        self.last_use.resize(world.objects.len(), NONE);
        self.covered.resize(tasks, 0);
        self.races.clear();
        shared as u32
    }

    /// Orders the steps of the schedule just run, and lists the races of its fresh ones that may be reversed.
    pub fn analyse(&mut self, world: &World, path: &Path) {
        let (events, tasks) = (&world.log.events, world.tasks.len());
        let shared = self.keep_shared_steps(world, path);
        let causes = world.log.causes.iter();
        let mut causes = causes
            .skip_while(|&&(effect, _)| effect < shared)
            .peekable();
        let mut pauses = path.pauses.iter().copied().peekable();
        let mut last_pause = None;
        for (step, event) in (shared..).zip(&events[shared as usize..]) {
            if let Some(pause) =
                std::iter::from_fn(|| pauses.next_if(|&pause| pause <= step)).last()
            {
                last_pause = Some(pause);
                let taken = |steps: &Vec<u32>| steps.partition_point(|&step| step < pause) as u32;
                self.pause_clock.clear();
                self.pause_clock
                    .extend(self.steps[..tasks].iter().map(taken));
            }
            let own = &mut self.steps[event.task.index()];
            let (previous, rank) = (own.last().copied(), own.len() as u32);
            own.push(step);
            let (earlier, clock) = self.clocks.split_at_mut(step as usize * tasks);
            let clock = &mut clock[..tasks];
            let clock_of = |step: u32| &earlier[step as usize * tasks..][..tasks];
            if let Some(previous) = previous {
                clock.copy_from_slice(clock_of(previous));
            }
            while let Some(&(_, cause)) = causes.next_if(|&&(effect, _)| effect <= step) {
                if cause < step {
                    join(clock, clock_of(cause));
                }
            }
            // A pause orders all that follows after all that came before. But a step that was
            // waiting for its guard all along could have been taken before the pause.
            let after_pause = last_pause > previous;
            let waited = || {
                event.op.kind.guard() != guard::NONE && !path.spins.released_steps.contains(&step)
            };
            let waited = after_pause && waited();
            if after_pause && !waited {
                join(clock, &self.pause_clock);
            }
            let mut links = Links {
                task: event.task,
                object: ObjectId::NONE,
                fingerprint: path.fingerprints.steps[step as usize].own,
                rank,
                own_previous: previous.unwrap_or(NONE),
                previous: NONE,
                previous_unlike: NONE,
            };
            if event.op.kind.access() != Access::Local {
                links.object = event.op.object;
                links.previous =
                    std::mem::replace(&mut self.last_use[event.op.object.index()], step);
                links.previous_unlike = match events.get(links.previous as usize) {
                    Some(last) if last.op.kind.access() == event.op.kind.access() => {
                        self.links[links.previous as usize].previous_unlike
                    }
                    _ => links.previous,
                };
                self.find_races(events, step, links.previous);
            }
            self.links.push(links);
            let clock = &mut self.clocks[step as usize * tasks..][..tasks];
            if waited {
                join(clock, &self.pause_clock);
            }
            clock[event.task.index()] = rank + 1;
        }
        let live = path.redundant_from.unwrap_or(events.len());
        self.races.retain(|&(earlier, later)| {
            later as usize >= path.fresh_from
                && (earlier as usize) < live
                && !path.nodes[earlier as usize].frozen
        });
    }

    /// Walks back over the uses of a step's object, ordering it after those that it conflicts with.
    #[inline(always)]
    fn find_races(&mut self, events: &[Event], step: u32, mut rival: u32) {
        let (tasks, kind) = (self.tasks, events[step as usize].op.kind);
        let (earlier, clock) = self.clocks.split_at_mut(step as usize * tasks);
        let clock = &mut clock[..tasks];
        let mut diverged = false;
        while let Some(other) = events.get(rival as usize) {
            let (links, access) = (self.links[rival as usize], other.op.kind.access());
            if !kind.access().conflicts(access) {
                rival = links.previous_unlike;
                continue;
            }
            let follows = |clock: &[u32], task: TaskId| clock[task.index()] > links.rank;
            let mut settled = follows(if diverged { &self.covered } else { clock }, other.task);
            if !settled {
                let theirs = &earlier[rival as usize * tasks..][..tasks];
                if !std::mem::replace(&mut diverged, true) {
                    self.covered.copy_from_slice(clock);
                }
                join(clock, theirs);
                if kind.guard() != guard::NONE && access == Access::Count {
                    // Whether a writer could have gone first depends on the other readers too.
                    if other.after > other.before {
                        self.races.push((rival, step));
                    }
                } else if other.before & kind.guard() == 0 {
                    self.races.push((rival, step));
                    join(&mut self.covered, theirs);
                    settled = true;
                }
            }
            if settled && kind.access().rivals() & !access.rivals() == 0 {
                break;
            }
            rival = links.previous;
        }
    }
}
