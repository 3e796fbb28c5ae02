//! A schedule that failed, kept so that it can be run again and told from other failures.

use super::{Ending, Runner};
use crate::op::{Move, position};
use crate::world::Conditions;

/// A schedule that failed.
#[derive(Clone)]
pub(crate) struct Found {
    pub ending: Ending,
    pub moves: Vec<Move>,
    pub conditions: Conditions,
    pub lineages: Vec<u64>,
    /// Where its unfinished tasks stood.
    stands: Vec<u64>,
}

fn stands(runner: &Runner) -> Vec<u64> {
    let mut stands: Vec<_> = runner
        .pending
        .iter()
        .map(|pending| position(pending.op.site))
        .collect();
    stands.sort_unstable();
    stands.dedup();
    stands
}

impl Found {
    /// The schedule that `runner` has just run.
    pub fn new(ending: Ending, runner: &mut Runner) -> Self {
        let (moves, stands, world) = (runner.moves(), stands(runner), runner.world());
        let lineages = world.tasks.iter().map(|task| task.lineage).collect();
        let entropy = if world.drew_entropy {
            world.conditions.entropy
        } else {
            0
        };
        Self {
            ending,
            moves,
            conditions: Conditions {
                entropy,
                ..world.conditions
            },
            lineages,
            stands,
        }
    }

    /// Whether the schedule that `runner` has just run failed in the same way.
    pub fn fails_like(&self, ending: &Ending, runner: &Runner) -> bool {
        match (&self.ending, ending) {
            (Ending::Panicked(first), Ending::Panicked(second)) => {
                first.place == second.place && wording(&first.message).eq(wording(&second.message))
            }
            (Ending::Deadlock, Ending::Deadlock) | (Ending::Leak, Ending::Leak) => stands(runner)
                .iter()
                .all(|stand| self.stands.contains(stand)),
            (Ending::Livelock, Ending::Livelock) => true,
            _ => false,
        }
    }
}

/// The words of a message up to its first figure or quoted value, which may change from one schedule to another.
fn wording(message: &str) -> impl Iterator<Item = char> {
    message
        .chars()
        .take_while(|c| !c.is_ascii_digit() && !matches!(c, '\n' | '"' | '[' | '(' | '{' | '-'))
}
