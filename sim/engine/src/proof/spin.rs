//! Spin loops: what makes the search over a loop that waits finite.
//!
//! A loop is known to be a wait once it has gone round, alone, to the step limit
//! without changing or learning anything. From then on a task that makes two such
//! rounds is held until no other can run. Further rounds would show nothing that
//! leaving the task unscheduled does not.
//!
//! Invariant: whether a task is held depends on its own history alone, so
//! equivalent orders agree on it.

use super::knowledge::Knowledge;
use super::probe::Hold;
use crate::Place;
use crate::op::{Op, TaskId};
use crate::rng::{ByHash, mix};
use crate::world::{Event, Noun, World};

/// The most steps that one round of a wait may have.
const LONGEST_ROUND: usize = 64;

/// What to do when no task can run.
pub(super) enum Quiet {
    /// Held tasks get another round.
    Released,
    /// Let the clock move, or the schedule end.
    Idle,
    /// Held tasks learn nothing from another round, and the clock cannot move.
    Hopeless,
}

#[derive(Clone, Default)]
struct Spinner {
    /// The task's steps since it last changed anything, with what each saw.
    steps: Vec<(Op, u64)>,
    held: bool,
    just_released: bool,
    /// The length of the round that it is repeating.
    round: Option<usize>,
}

#[derive(Default)]
pub(super) struct Spins {
    /// The operation at which each known wait is held.
    heads: Vec<u64>,
    spinners: Vec<Spinner>,
    knowledge: Knowledge,
    observed: u32,
    /// Whether nothing but repeated rounds has happened since the last release.
    in_vain: bool,
    /// The first step of each task after a release.
    pub released_steps: Vec<u32>,
    pub doubt: Option<String>,
    /// The entries into waits that a probe has found endless, and this schedule's holds at others.
    pub endless: ByHash<()>,
    pub unprobed: Vec<Hold>,
}

/// The doubt about a loop that was taken for a wait, and ended although it had learned nothing.
pub(super) fn ends_unseen(op: &Op) -> String {
    format!(
        "the loop at {} ends for a reason that the engine cannot see",
        Place::from(op.site)
    )
}

/// Names where a wait is held. A lock and its queue are made and used at the same places.
fn head_key(world: &World, op: &Op) -> u64 {
    world.op_key(op) ^ u64::from(world[op.object].noun == Noun::Queue)
}

/// The length of the round that `steps` ends with twice, if `next` begins it again.
fn repeated_round(steps: &[(Op, u64)], next: &Op) -> Option<usize> {
    (1..=LONGEST_ROUND.min(steps.len() / 2)).find(|&length| {
        let (first, second) = steps[steps.len() - 2 * length..].split_at(length);
        second[0].0.repeats(next)
            && first
                .iter()
                .zip(second)
                .all(|(a, b)| a.0.repeats(&b.0) && a.1 == b.1)
    })
}

impl Spins {
    pub fn rewind(&mut self) {
        self.spinners.clear();
        self.knowledge.clear();
        self.released_steps.clear();
        self.unprobed.clear();
        self.observed = 0;
        self.in_vain = false;
    }

    pub fn knows_a_wait(&self) -> bool {
        !self.heads.is_empty()
    }

    #[inline(always)]
    pub fn is_held(&self, task: TaskId) -> bool {
        self.spinners
            .get(task.index())
            .is_some_and(|spinner| spinner.held)
    }

    /// Takes in the step just ended, and holds its task if that completed a second idle round.
    #[inline(always)]
    pub fn observe(&mut self, world: &World) {
        if !self.heads.is_empty()
            && std::mem::replace(&mut self.observed, world.steps) != world.steps
            && let Some(event) = world.log.events.last()
        {
            self.observe_event(world, event);
        }
    }

    fn observe_event(&mut self, world: &World, event: &Event) {
        self.spinners
            .resize_with(world.tasks.len(), Spinner::default);
        let (spinner, next) = (
            &mut self.spinners[event.task.index()],
            &world[event.task].op,
        );
        if std::mem::take(&mut spinner.just_released) {
            self.released_steps.push(world.this_step());
        }
        let mut recent = spinner.steps.iter().rev().take(LONGEST_ROUND);
        let last_time = recent.find(|(op, _)| op.repeats(&event.op));
        let repeats = last_time.is_some_and(|&(_, seen)| seen == event.seen);
        let knows = self.knowledge.after(world, event, repeats);
        spinner.steps.push((event.op, event.seen));
        if let Some(length) = spinner.round {
            let round = &spinner.steps[spinner.steps.len() - 1 - length..];
            if event.changed || event.seen != round[0].1 {
                spinner.round = None;
            } else if !round[1].0.repeats(next) {
                spinner.round = None;
                self.doubt = Some(ends_unseen(&event.op));
            }
        }
        self.in_vain &= spinner.round.is_some();
        if event.changed {
            spinner.steps.clear();
        } else if self.heads.contains(&head_key(world, next))
            && let Some(length) = repeated_round(&spinner.steps, next)
        {
            spinner.held = true;
            spinner.round = Some(length);
            let round = &spinner.steps[spinner.steps.len() - length..];
            let entry = round.iter().fold(knows, |entry, (op, seen)| {
                mix(mix(entry, world.op_key(op) ^ u64::from(op.object.0)), *seen)
            });
            if !self.endless.contains_key(&entry) {
                self.unprobed.push(Hold {
                    task: event.task,
                    steps: world.steps,
                    round: round.to_vec(),
                    entry,
                });
            }
        }
    }

    pub fn release(&mut self, world: &mut World) -> Quiet {
        let mut any = false;
        for (task, spinner) in world
            .task_ids()
            .zip(&mut self.spinners)
            .filter(|(_, spinner)| spinner.held)
        {
            (spinner.held, spinner.just_released) = (false, true);
            any |= world.is_enabled(task);
        }
        match (any, std::mem::replace(&mut self.in_vain, any)) {
            (false, _) => Quiet::Idle,
            (true, false) => Quiet::Released,
            (true, true) if world.can_advance() => Quiet::Idle,
            (true, true) => Quiet::Hopeless,
        }
    }

    /// Looks at the end of a schedule that reached the step limit. Says whether it found a new wait.
    pub fn learn(&mut self, world: &World) -> bool {
        let idle = world
            .log
            .events
            .iter()
            .rev()
            .take_while(|event| event.task == world.current && !event.changed);
        let mut steps: Vec<_> = idle.map(|event| (event.op, event.seen)).collect();
        steps.reverse();
        let Some(length) = repeated_round(&steps, &world[world.current].op) else {
            return false;
        };
        if steps.len() < world.log.events.len() / 2 {
            return false;
        }
        // A task is held where it has the fewest locks, so that it keeps nobody out.
        let mut locks = 0;
        let round = world.log.events[world.log.events.len() - length..]
            .iter()
            .map(|event| {
                let before = locks;
                locks += event.lock_change();
                (before, head_key(world, &event.op))
            });
        let head = round
            .min()
            .map(|(_, key)| key)
            .filter(|head| !self.heads.contains(head));
        self.heads.extend(head);
        head.is_some()
    }
}
