//! `run`: search every chosen law.

use super::session::Session;
use super::soak::Soak;
use crate::args::{RunArgs, RunFlags};
use crate::console::Console;
use crate::error::Error;
use crate::filter;
use crate::report::{self, Shard};
use crate::suites::SuiteLaw;

pub fn run(name: &str, args: &RunArgs, console: &Console) -> Result<bool, Error> {
    let session = Session::open(name, &args.flags, &args.filters, "", console)?;
    let laws = filter::select(&args.filters, session.laws.clone())?;
    search(&session, &args.flags, &args.filters, laws)
}

/// Searches this shard's share of `laws`, and concludes.
pub(super) fn search(
    session: &Session<'_>,
    flags: &RunFlags,
    filters: &[String],
    mut laws: Vec<SuiteLaw>,
) -> Result<bool, Error> {
    let all = laws.iter().map(|law| law.info.id.clone()).collect();
    let shard = flags.shard.map(|(index, count)| Shard {
        index,
        count,
        laws: all,
        source: session.workspace.stamp().ok(),
    });
    if let Some(time) = flags.time {
        return Soak {
            session,
            filters,
            shard,
        }
        .run(&laws, time);
    }
    if let Some(Shard { index, count, .. }) = shard {
        laws = laws
            .into_iter()
            .skip(index as usize - 1)
            .step_by(count as usize)
            .collect();
    }
    let done = session
        .runner()
        .run(&laws, |law| session.console.say(&report::law_line(law)))?;
    let mut report = session.report(filters, done);
    report.shard = shard;
    session.conclude(&report)
}
