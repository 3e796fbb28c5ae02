//! A schedule as a list of stretches, in a form that still runs after any edit.
//!
//! A stretch runs until it is used up or its task must wait. Then the earliest
//! stretch that can run goes next, and when none can, the default schedule does.

use crate::op::{Move, TaskId};
use crate::rng::{ByHash, Rng};
use crate::run::Found;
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

/// The positions in an outline of a task's next stretch and next choice.
#[derive(Clone, Copy, Default)]
struct Cursor {
    segment: Option<usize>,
    value: Option<usize>,
}

/// Follows an outline.
pub(super) struct Follower {
    /// The steps left of each stretch, and each choice, with the position of its task's next.
    segments: Vec<(u32, Option<usize>)>,
    values: Vec<(u32, Option<usize>)>,
    by_lineage: ByHash<Cursor>,
    cursors: Vec<Cursor>,
    in_segment: bool,
}

impl Follower {
    pub fn new(outline: &Outline) -> Self {
        let mut by_lineage = ByHash::<Cursor>::default();
        let mut segments = vec![(0, None); outline.segments.len()];
        for (position, segment) in outline.segments.iter().enumerate().rev() {
            if segment.steps > 0 {
                let next = &mut by_lineage.entry(segment.task).or_default().segment;
                segments[position] = (segment.steps, next.replace(position));
            }
        }
        let mut values = vec![(0, None); outline.values.len()];
        for (position, &(task, value)) in outline.values.iter().enumerate().rev() {
            let next = &mut by_lineage.entry(task).or_default().value;
            values[position] = (value, next.replace(position));
        }
        Self {
            segments,
            values,
            cursors: Vec::with_capacity(by_lineage.len()),
            by_lineage,
            in_segment: false,
        }
    }
}

fn rank(cursor: Cursor) -> u64 {
    cursor.segment.map_or(0, |position| !(position as u64))
}

impl Policy for Follower {
    fn pick(&mut self, world: &mut World, _: &mut Rng) -> Option<TaskId> {
        for task in world.tasks_since(&mut self.cursors.len()) {
            let cursor = self.by_lineage.get(&world[task].lineage).copied();
            self.cursors.push(cursor.unwrap_or_default());
            world.set_rank(task, cursor.map_or(0, rank));
        }
        let goes_on = std::mem::take(&mut self.in_segment) && world.is_enabled(world.current);
        let task = if goes_on {
            world.current
        } else {
            world.best_enabled()?
        };
        let cursor = &mut self.cursors[task.index()];
        let Some(position) = cursor.segment else {
            return default_task(world);
        };
        let (steps_left, next) = &mut self.segments[position];
        *steps_left -= 1;
        self.in_segment = *steps_left > 0;
        if !self.in_segment {
            cursor.segment = *next;
            world.set_rank(task, rank(*cursor));
        }
        Some(task)
    }

    fn choose(&mut self, world: &World, ways: u32) -> Option<u32> {
        let cursor = self.cursors.get_mut(world.current.index());
        let value = cursor.and_then(|cursor| {
            let (value, next) = self.values[cursor.value?];
            cursor.value = next;
            Some(value)
        });
        Some(value.unwrap_or(0).min(ways - 1))
    }
}
