//! `episode pack`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use episode_kernel::pack::{Packed, pack};

use crate::failure::Failure;
use crate::progress::during;

#[derive(clap::Args)]
pub struct Args {
    /// A folder with the source in subject/, tasks in tasks/*.json and, optionally, reward.json
    dir: PathBuf,
    /// Leave out the subject's paths that match; `*` crosses `/`. The package remembers it
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let packed = during("packing", || pack(&args.dir, &args.exclude));
    let Packed { package, warnings } = packed.map_err(|error| Failure::NotPacked {
        path: args.dir.clone(),
        error,
    })?;
    for warning in warnings {
        eprintln!("warning: {warning}");
    }
    let tasks = package.catalog().tasks();
    let files = package
        .catalog()
        .tasks()
        .next()
        .map_or(0, |task| task.subject().content().len());
    writeln!(
        io::stdout(),
        "{}\ntasks: {}, files: {files}",
        package.id(),
        tasks.len()
    )?;
    Ok(ExitCode::SUCCESS)
}
