//! `mutants`: show which laws catch which mutants.

use racelaw_mutants::{Plan, read_mutants};
use racelaw_protocol::{Backend, DEFAULT_SEED};

use crate::args::{MutantsArgs, quoted};
use crate::console::Console;
use crate::error::Error;
use crate::mutants::{self, Bench, Choice, Matrix};
use crate::runner::Runner;
use crate::suites::{Build, Workspace};

pub fn mutants(name: &str, args: &MutantsArgs, console: &Console) -> Result<bool, Error> {
    let workspace = Workspace::open(args.cargo.manifest_path.as_deref())?;
    if args.check {
        let mut plan = Plan::new(
            &(&workspace.metadata).into(),
            read_mutants(workspace.root())?,
        );
        let chosen = Choice::new(plan.mutants(), &args.filters, false).mutants()?;
        return Ok(mutants::print_placements(&mut plan, &chosen, console));
    }
    let build = Build {
        workspace: &workspace,
        cargo: &args.cargo,
        backend: Backend::Sim,
    };
    let runner = Runner {
        search: &args.search,
        seed: args.search.seed.unwrap_or(DEFAULT_SEED),
        backend: Backend::Sim,
        echo: false,
        regressions: false,
        deadline: None,
        console,
    };
    let source = workspace.stamp()?;
    let mut bench = Bench::open(&build, console)?;
    let matrix = Matrix::run(&mut bench, &build, runner, &args.filters, args.all)?;
    let manifest = args.cargo.manifest_path.iter();
    let manifest: String = manifest
        .map(|path| format!(" --manifest-path {}", quoted(&path.to_string_lossy())))
        .collect();
    let rerun = |law: &str, mutant: &str| format!("{name} run {law} --mutant {mutant}{manifest}");
    mutants::print_matrix(&matrix, &bench.plan, rerun, console);
    mutants::store(&workspace, source, &bench.plan, &matrix)?;
    Ok(matrix.passes())
}
