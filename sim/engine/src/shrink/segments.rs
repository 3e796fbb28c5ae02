//! A schedule as a list of stretches, in a form that still runs after any edit.
//!
//! A stretch runs until it is used up or its task must wait. Then the earliest
//! stretch that can run goes next, and when none can, the default schedule does.

use std::collections::{BTreeMap, VecDeque};

use crate::explain::Found;
use crate::op::TaskId;
use crate::rng::Rng;
use crate::run::Move;
use crate::schedulers::{Policy, default_task};
use crate::world::World;

/// Steps that one task takes in a row. The task is named by its lineage, which edits do not change.
#[derive(Clone, Copy, Debug)]
pub(super) struct Segment {
    pub task: u64,
    pub steps: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Outline {
    pub segments: Vec<Segment>,
    /// Each task's choices, in order.
    pub values: Vec<(u64, u32)>,
}

impl Outline {
    pub fn of(found: &Found) -> Self {
        let mut outline = Self::default();
        for &made in &found.moves {
            match (made, outline.segments.last_mut()) {
                (Move::Task(task), Some(last)) if last.task == found.lineages[task.index()] => {
                    last.steps += 1
                }
                (Move::Task(task), _) => outline.segments.push(Segment {
                    task: found.lineages[task.index()],
                    steps: 1,
                }),
                (Move::Value(value), Some(last)) => outline.values.push((last.task, value)),
                _ => {}
            }
        }
        outline
    }
}

#[derive(Default)]
struct Part {
    /// `(position in the outline, steps left)`.
    segments: VecDeque<(usize, u32)>,
    values: VecDeque<u32>,
}

/// Follows an outline.
pub(super) struct Follower {
    unmet: BTreeMap<u64, Part>,
    parts: Vec<Part>,
    in_segment: bool,
    enabled: Vec<TaskId>,
}

impl Follower {
    pub fn new(outline: &Outline) -> Self {
        let mut unmet = BTreeMap::<u64, Part>::new();
        for (position, segment) in outline
            .segments
            .iter()
            .enumerate()
            .filter(|(_, segment)| segment.steps > 0)
        {
            unmet
                .entry(segment.task)
                .or_default()
                .segments
                .push_back((position, segment.steps));
        }
        for &(task, value) in &outline.values {
            unmet.entry(task).or_default().values.push_back(value);
        }
        Self {
            unmet,
            parts: Vec::new(),
            in_segment: false,
            enabled: Vec::new(),
        }
    }
}

impl Policy for Follower {
    fn pick(&mut self, world: &mut World, _: &mut Rng) -> Option<TaskId> {
        for task in &world.tasks[self.parts.len()..] {
            self.parts
                .push(self.unmet.remove(&task.lineage).unwrap_or_default());
        }
        let task = if self.in_segment && world.is_enabled(world.current) {
            world.current
        } else {
            world.list_enabled(&mut self.enabled);
            let position =
                |&task: &TaskId| Some((self.parts[task.index()].segments.front()?.0, task));
            match self.enabled.iter().filter_map(position).min() {
                Some((_, task)) => task,
                None => {
                    self.in_segment = false;
                    return default_task(world);
                }
            }
        };
        let segments = &mut self.parts[task.index()].segments;
        segments[0].1 -= 1;
        self.in_segment = segments[0].1 > 0;
        if !self.in_segment {
            segments.pop_front();
        }
        Some(task)
    }

    fn choose(&mut self, world: &World, ways: u32) -> Option<u32> {
        let value = self
            .parts
            .get_mut(world.current.index())
            .and_then(|part| part.values.pop_front());
        Some(value.unwrap_or(0).min(ways - 1))
    }
}
