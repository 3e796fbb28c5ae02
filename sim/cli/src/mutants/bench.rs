//! The suites of a workspace, built with mutants in them.
//!
//! Invariant: what it has built stays as it is for as long as it lives, bar
//! that each mutant built alone replaces the one before.

use std::sync::Arc;

use racelaw_mutants::{Placement, Plan, Scratch, read_mutants};

use crate::console::Console;
use crate::error::Error;
use crate::suites::{Build, Env, Suite};

/// Suites, and the variables to run them with.
#[derive(Clone)]
pub struct Built {
    pub suites: Vec<Arc<Suite>>,
    pub env: Env,
}

pub struct Bench {
    pub plan: Plan,
    scratch: Scratch,
}

impl Bench {
    /// Waits for any other run, and then fits the mutants to the source as it is.
    pub fn open(build: &Build<'_>, console: &Console) -> Result<Self, Error> {
        let workspace = (&build.workspace.metadata).into();
        let mutants = read_mutants(build.workspace.root())?;
        let waiting = || console.notice("waiting for another run of mutants to finish");
        let scratch = Scratch::open(&workspace, waiting)?;
        Ok(Self {
            plan: Plan::new(&workspace, mutants),
            scratch,
        })
    }

    /// The suites that `filters` need, with the mutant called `name` active.
    pub fn with_mutant(
        build: &Build<'_>,
        name: &str,
        filters: &[String],
        console: &Console,
    ) -> Result<(Self, Built), Error> {
        let mut bench = Self::open(build, console)?;
        let mut mutants = bench.plan.mutants().iter();
        let index = mutants.position(|mutant| mutant.name.eq_ignore_ascii_case(name.trim()));
        let index = index.ok_or_else(|| Error::NoMutant(name.to_owned()))?;
        if let Some(misfit) = bench.plan.take_misfit(index) {
            return Err(misfit.into());
        }
        let rides = |bench: &Self| bench.plan.placement(index) == Some(Placement::Shared);
        let shared = rides(&bench)
            .then(|| bench.shared(build, filters, console))
            .transpose()?;
        let mut built = match shared.filter(|_| rides(&bench)) {
            Some(shared) => shared,
            None => {
                console.busy(format!("building the mutant {name}"));
                bench.alone(build, index, filters)?
            }
        };
        console.rest();
        built.env.extend(bench.activation(index)?);
        Ok((bench, built))
    }

    /// Builds every mutant that can share a build. None is active.
    pub fn shared(
        &mut self,
        build: &Build<'_>,
        filters: &[String],
        console: &Console,
    ) -> Result<Built, Error> {
        console.busy("building the mutants".to_owned());
        let plan = &mut self.plan;
        let built = suites(build, filters, |cargo| {
            self.scratch.build_shared(plan, cargo)
        });
        console.rest();
        built
    }

    /// Builds the suites of `filters` with one mutant.
    pub fn alone(
        &self,
        build: &Build<'_>,
        index: usize,
        filters: &[String],
    ) -> Result<Built, Error> {
        suites(build, filters, |cargo| {
            self.scratch.build_alone(&self.plan, index, cargo)
        })
    }

    /// What to add to a build's variables to make a mutant active.
    pub fn activation(&self, index: usize) -> Result<Env, Error> {
        Ok(self.scratch.activate(&self.plan, index)?)
    }
}

fn suites(
    build: &Build<'_>,
    filters: &[String],
    compile: impl FnOnce(
        racelaw_mutants::Cargo,
    ) -> Result<racelaw_mutants::Build, racelaw_mutants::Error>,
) -> Result<Built, Error> {
    let targets = build.workspace.suites_for(filters)?;
    let copy = compile(&|| build.command(&targets))?;
    Ok(Built {
        suites: build.collect(&targets, &copy.artifacts, &copy.tree)?,
        env: copy.environment,
    })
}
