//! `report` and `merge`: the commands that work on stored runs, and build nothing.

use std::path::{Path, PathBuf};

use crate::args::{MergeArgs, ReportArgs};
use crate::console::Console;
use crate::error::Error;
use crate::report::{self, Report};
use crate::suites::Workspace;

pub fn report(args: &ReportArgs, console: &Console) -> Result<bool, Error> {
    let file = report::file_in(&or_usual(args.run.as_ref())?);
    let mut run = report::read(&file)?;
    run.deny.skips |= args.deny_skips;
    if let Some(old) = &args.against {
        run.changes = Some(report::compare(&report::read(&report::file_in(old))?, &run));
        run.deny.losses = args.deny_losses;
    }
    let beside = file.parent().unwrap_or(Path::new(""));
    show(
        &run,
        args.out.as_deref().unwrap_or(beside),
        args.out.is_some(),
        console,
    )
}

pub fn merge(args: &MergeArgs, console: &Console) -> Result<bool, Error> {
    let files = args.shards.iter().map(|shard| report::file_in(shard));
    let shards = files.map(|file| report::read(&file).map(|run| (file, run)));
    let mut run = report::merge(shards.collect::<Result<_, _>>()?)?;
    run.deny.skips |= args.deny_skips;
    show(&run, &or_usual(args.out.as_ref())?, true, console)
}

fn or_usual(folder: Option<&PathBuf>) -> Result<PathBuf, Error> {
    folder
        .cloned()
        .map_or_else(|| Ok(Workspace::open(None)?.report_folder()), Ok)
}

fn show(run: &Report, out: &Path, with_json: bool, console: &Console) -> Result<bool, Error> {
    report::write(run, out, with_json)?;
    run.laws
        .iter()
        .for_each(|law| console.say(&report::law_line(law)));
    report::print_attention(run, console);
    Ok(report::print_verdict(run, out, console))
}
