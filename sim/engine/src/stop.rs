//! What ends a search before its budget does, be it sampling or a proof.

use crate::Failure;
use crate::explain::{describe_no_verdict, first_difference};
use crate::run::{Ending, Found, Runner, Stuck};
use crate::schedulers::Exact;
use crate::world::{Detail, Event};

pub(crate) enum Stop {
    Failed(Found),
    /// As `Failed`, and already shrunk and explained, or found not to repeat.
    Explained(Box<Result<Failure, String>>),
    Stuck(Stuck),
    Inconclusive(String),
}

/// Stops the search unless the schedule just run finished, or was halted by its scheduler.
#[inline]
pub(crate) fn judge(ending: Ending, runner: &mut Runner) -> Result<(), Stop> {
    if matches!(ending, Ending::Finished | Ending::Halted) {
        return Ok(());
    }
    Err(match describe_no_verdict(&ending, runner.world()) {
        Some(reason) => Stop::Inconclusive(reason),
        None => Stop::Failed(Found::new(ending, runner)),
    })
}

/// Runs the last schedule again, and stops the search if its steps differ.
pub(crate) fn repeat(runner: &mut Runner) -> Result<(), Stop> {
    let before: Vec<Event> = std::mem::take(&mut runner.world().log.events);
    let conditions = runner.world().conditions;
    let ending = runner.run(&mut Exact::new(runner.moves()), conditions, Detail::Events);
    judge(ending, runner)?;
    first_difference(&before, runner).map_or(Ok(()), |how| Err(Stop::Inconclusive(how)))
}
