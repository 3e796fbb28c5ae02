//! From a race to the overtakings that reverse it.
//!
//! An overtaking is the later step and just those steps, from the earlier one's node
//! on, that must come before it once the earlier one is out of the way.
//!
//! Invariant: it can be run from that node, and only its last step conflicts with the node's own.

use super::fingerprint::{self, can_overtake_together};
use super::fork::{Overtaking, Planned};
use super::history::{History, join};
use super::path::Path;
use crate::op::{Access, guard};
use crate::world::{Event, World};

/// More readers than this cannot be tried in every combination.
const MOST_OPTIONAL_READERS: usize = 20;

/// Scratch space, kept between races.
#[derive(Default)]
pub(super) struct Reverser {
    /// The vector clock of the overtaking step.
    clock: Vec<u32>,
    /// The steps on its object between the two that race, latest first.
    between: Vec<u32>,
    steps: Vec<u32>,
    pub work: u64,
    pub overwhelmed: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Race<'a> {
    pub world: &'a World,
    pub history: &'a History,
    pub earlier: u32,
    pub later: u32,
}

impl Race<'_> {
    fn event(&self, step: u32) -> &Event {
        &self.world.log.events[step as usize]
    }

    fn is_within(&self, step: u32, clock: &[u32]) -> bool {
        self.history.is_within(step, self.event(step), clock)
    }

    fn depends_on_earlier(&self, step: u32) -> bool {
        self.is_within(self.earlier, self.history.clock(step))
    }
}

impl Reverser {
    pub fn reverse(&mut self, race: Race<'_>, path: &mut Path) {
        let Race {
            history,
            earlier,
            later,
            ..
        } = race;
        self.between.clear();
        let uses = history.previous_uses(later);
        self.between.extend(uses.take_while(|&step| step > earlier));
        self.work += self.between.len() as u64 + 1;
        self.clock.clear();
        self.clock.extend(history.own_past(later));
        let kind = race.event(later).op.kind;
        if kind.guard() != guard::NONE && race.event(earlier).op.kind.access() == Access::Count {
            return self.reverse_reader(race, path);
        }
        for &step in &self.between {
            if kind.access().conflicts(race.event(step).op.kind.access())
                && !race.depends_on_earlier(step)
            {
                join(&mut self.clock, history.clock(step));
            }
        }
        self.plan(race, path);
    }

    /// A writer overtakes a reader. Other readers come wholly before it or wholly after.
    ///
    /// Most have a race of their own with the writer, which decides that. But one that
    /// the first reader waited for could not be overtaken alone, so both ways are planned here.
    fn reverse_reader(&mut self, race: Race<'_>, path: &mut Path) {
        let history = race.history;
        let mut waited_for = vec![0; self.clock.len()];
        let (mut sections, mut releases) = (Vec::new(), Vec::new());
        for &step in &self.between {
            let event = race.event(step);
            if race.depends_on_earlier(step) {
                join(&mut waited_for, history.clock(step));
            }
            if event.after < event.before {
                releases.push(step);
            } else if event.after > event.before {
                let own = releases
                    .iter()
                    .rposition(|&release| race.event(release).task == event.task);
                sections.extend(own.map(|index| (step, releases.remove(index))));
            }
        }
        let overtaken = race.event(race.earlier).task;
        releases.retain(|&release| race.event(release).task != overtaken);
        // The other readers that were inside before the race began must leave.
        for &release in &releases {
            join(&mut self.clock, history.clock(release));
        }
        for &(_, release) in sections
            .iter()
            .filter(|&&(acquire, _)| race.is_within(acquire, &self.clock))
        {
            releases.push(release);
        }
        releases
            .iter()
            .for_each(|&release| join(&mut waited_for, history.clock(release)));
        let mut optional = Vec::new();
        while let Some(index) = sections
            .iter()
            .position(|&(acquire, _)| race.is_within(acquire, &waited_for))
        {
            let (_, release) = sections.swap_remove(index);
            join(&mut waited_for, history.clock(release));
            optional.push(release);
        }
        optional
            .retain(|release| !releases.contains(release) && !race.depends_on_earlier(*release));
        for release in releases
            .into_iter()
            .chain(sections.into_iter().map(|(_, release)| release))
        {
            join(&mut self.clock, history.clock(release));
        }
        if optional.len() > MOST_OPTIONAL_READERS {
            self.overwhelmed = true;
            return;
        }

        let required = self.clock.clone();
        for combination in 0..1u32 << optional.len() {
            self.clock.clone_from(&required);
            for (_, &release) in optional
                .iter()
                .enumerate()
                .filter(|(bit, _)| combination >> bit & 1 == 1)
            {
                join(&mut self.clock, history.clock(release));
            }
            let kept = self
                .between
                .iter()
                .filter(|&&step| race.is_within(step, &self.clock))
                .map(|&step| race.event(step));
            let readers: i64 = kept.map(Event::lock_change).sum();
            if readers + i64::from(race.event(race.earlier).before) == 0
                && !race.is_within(race.earlier, &self.clock)
            {
                self.plan(race, path);
            }
        }
    }

    /// Adds the overtaking whose past is `self.clock`, if it is new.
    fn plan(&mut self, race: Race<'_>, path: &mut Path) {
        let Race {
            world,
            history,
            earlier,
            later,
        } = race;
        let (prints, last) = (&path.fingerprints.steps, race.event(later));
        let mut sums = prints[earlier as usize].sums;
        for &step in self
            .between
            .iter()
            .filter(|&&step| race.is_within(step, &self.clock))
        {
            let sum = &mut sums[race.event(step).op.kind.access() as usize];
            *sum = sum.wrapping_add(prints[step as usize].own);
        }
        let fingerprint =
            fingerprint::of(prints[later as usize].task, last.op.kind.access(), &sums);
        let fork = path.nodes[earlier as usize].fork.get_or_insert_default();
        if !fork.discover(fingerprint) {
            return;
        }

        self.steps.clear();
        for (task, &count) in self.clock.iter().enumerate() {
            self.steps.extend(
                history.steps_of(task)[..count as usize]
                    .iter()
                    .rev()
                    .take_while(|&&step| step > earlier),
            );
        }
        self.steps.sort_unstable();
        self.work += (self.steps.len() + self.clock.len()) as u64;
        let planned = |event: &Event, value| Planned {
            lineage: world[event.task].lineage,
            value,
        };
        let needed = self
            .steps
            .iter()
            .map(|&step| race.event(step))
            .map(|event| planned(event, event.value));
        let steps: Vec<_> = needed.chain([planned(last, 0)]).collect();
        let candidates = self
            .steps
            .iter()
            .map(|&step| (step, prints[step as usize].own))
            .chain([(later, fingerprint)]);
        let suspects =
            candidates.filter(|&(step, _)| can_overtake_together(race.event(step).op.kind));
        path.planned_steps += steps.len();
        path.known_to_remain += 1;
        fork.add(Overtaking {
            steps,
            fingerprint,
            suspects: suspects.map(|(_, print)| print).collect(),
        });
    }
}
