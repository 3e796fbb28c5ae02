//! Runs laws against mutants.
//!
//! Invariant: a kill is a law that does not fail without the mutant, and fails
//! with it. Nothing else is: no build error, no skip, no inconclusive run,
//! and no `once` part that trips over another run of itself.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Instant;

use racelaw_mutants::Placement;
use racelaw_protocol::{LawId, LawInfo, Mode, Verdict};

use super::bench::{Bench, Built};
use super::choice::{Choice, Row};
use crate::error::Error;
use crate::report::{Law, amount};
use crate::runner::{self, Runner};
use crate::suites::{self, Build, SuiteLaw};

const UNSOUND: &str = "the law does not hold even without the mutant";

/// What one law did to one mutant.
pub struct Cell {
    pub mutant: usize,
    pub law: String,
    /// The mutant names this law.
    pub required: bool,
    pub killed: bool,
    /// The failure, or why there was none.
    pub detail: String,
    pub millis: u64,
}

pub struct Matrix {
    /// By mutant, and then by law as the mutant names them.
    pub cells: Vec<Cell>,
    /// Mutants that do not fit or do not compile.
    pub broken: BTreeMap<usize, Error>,
    /// Laws that were to kill a mutant, and killed none.
    pub idle: Vec<String>,
    /// Each law with no mutant active.
    pub baseline: BTreeMap<String, Law>,
}

/// One run of the matrix, shared by its threads.
struct Trial<'a> {
    bench: &'a Bench,
    runner: Runner<'a>,
    baseline: &'a BTreeMap<String, Law>,
    cells: Mutex<Vec<Cell>>,
    total: usize,
    /// A lock for each law. Its `once` parts may use a fixed file or port, so they take turns.
    turns: BTreeMap<&'a LawId, Mutex<()>>,
    /// The `once` parts that have failed under a mutant, and so may not have tidied up.
    untidy: Mutex<BTreeSet<(LawId, Option<String>)>>,
}

impl Matrix {
    pub fn run(
        bench: &mut Bench,
        build: &Build<'_>,
        runner: Runner<'_>,
        filters: &[String],
        all_pairs: bool,
    ) -> Result<Self, Error> {
        let mutants = bench.plan.mutants().to_vec();
        let choice = Choice::new(&mutants, filters, all_pairs);
        let shared = bench.shared(build, &choice.suite_filters(), runner.console)?;
        let laws = suites::laws(&shared.suites, &shared.env)?;
        let (mut rows, judged) = choice.rows(&laws)?;
        let misfits = rows
            .iter()
            .filter_map(|row| Some((row.mutant, bench.plan.take_misfit(row.mutant)?.into())));
        let mut broken: BTreeMap<usize, Error> = misfits.collect();
        rows.retain(|row| !broken.contains_key(&row.mutant));

        let named: BTreeSet<&String> = rows.iter().flat_map(Row::laws).collect();
        let is_needed = |law: &&SuiteLaw| named.contains(&law.info.id.to_string());
        let needed: Vec<SuiteLaw> = laws.iter().filter(is_needed).cloned().collect();
        let mut baseline = runner
            .run(&needed, |_| ())?
            .into_iter()
            .map(|law| (law.id.to_string(), law))
            .collect();

        let total = rows.iter().flat_map(Row::laws).count();
        let trial = Trial {
            bench,
            runner,
            baseline: &baseline,
            cells: Mutex::default(),
            total,
            turns: needed
                .iter()
                .map(|law| (&law.info.id, Mutex::default()))
                .collect(),
            untidy: Mutex::default(),
        };
        let (riders, loners): (Vec<&Row>, _) = rows
            .iter()
            .partition(|row| bench.plan.placement(row.mutant) == Some(Placement::Shared));
        let next = AtomicUsize::new(0);
        let ride = || {
            while let Some(row) = riders.get(next.fetch_add(1, Ordering::SeqCst)) {
                trial.row(row, &laws)?;
            }
            Ok::<_, Error>(())
        };
        let finished = thread::scope(|scope| {
            let helpers: Vec<_> = (1..runner.search.jobs())
                .map(|_| scope.spawn(ride))
                .collect();
            let own = trial
                .loners(build, &loners, &mut broken)
                .and_then(|()| ride());
            helpers
                .into_iter()
                .map(|helper| helper.join().expect("a trial does not panic"))
                .fold(own, Result::and)
        });
        runner.console.rest();
        let controls = finished.and_then(|()| trial.controls(&needed));
        if runner::interrupted() {
            return Err(Error::Interrupted);
        }

        let mut cells = trial.cells.into_inner().expect("a trial does not panic");
        for law in controls?.into_iter().filter(|law| law.verdict.fails()) {
            let id = law.id.to_string();
            for cell in cells.iter_mut().filter(|cell| cell.law == id) {
                (cell.killed, cell.detail) = (false, UNSOUND.to_owned());
            }
            baseline.insert(id, law);
        }
        cells.sort_by_key(|cell| cell.mutant);
        let kills = cells.iter().filter(|cell| cell.killed);
        let killers: BTreeSet<&String> = kills.map(|cell| &cell.law).collect();
        let idle = judged.into_iter().filter(|law| !killers.contains(law));
        Ok(Self {
            idle: idle.collect(),
            cells,
            broken,
            baseline,
        })
    }

    /// Whether a law that names the mutant failed to kill it.
    pub fn misses(&self) -> impl Iterator<Item = &Cell> {
        self.cells
            .iter()
            .filter(|cell| cell.required && !cell.killed)
    }

    pub fn passes(&self) -> bool {
        self.misses().next().is_none() && self.broken.is_empty() && self.idle.is_empty()
    }
}

impl Trial<'_> {
    /// Builds and tries each mutant that needs a build of its own.
    fn loners(
        &self,
        build: &Build<'_>,
        rows: &[&Row],
        broken: &mut BTreeMap<usize, Error>,
    ) -> Result<(), Error> {
        for row in rows.iter().take_while(|_| !runner::interrupted()) {
            let filters: Vec<String> = row.laws().cloned().collect();
            let built = self.bench.alone(build, row.mutant, &filters);
            match built.and_then(|Built { suites, env }| suites::laws(&suites, &env)) {
                Ok(laws) => self.row(row, &laws)?,
                Err(error) => _ = broken.insert(row.mutant, error),
            }
        }
        Ok(())
    }

    fn row(&self, row: &Row, laws: &[SuiteLaw]) -> Result<(), Error> {
        let activation = self.bench.activation(row.mutant)?;
        for id in row.laws() {
            let started = Instant::now();
            let law = id.parse().ok().and_then(|id| suites::find(laws, &id));
            let (killed, detail) = match (self.baseline.get(id), law) {
                (None, _) => (false, "there is no such law".to_owned()),
                (Some(before), _) if before.verdict.fails() => (false, UNSOUND.to_owned()),
                (Some(_), None) => (
                    false,
                    "the mutant removes the law, and its suite does not notice".to_owned(),
                ),
                (Some(before), Some(law)) => {
                    let mut law = law.clone();
                    law.env.extend(activation.iter().cloned());
                    verdict(&self.until_failure(&law, before)?)
                }
            };
            let millis = started.elapsed().as_millis() as u64;
            let mut cells = self.cells.lock().expect("a trial does not panic");
            cells.push(Cell {
                mutant: row.mutant,
                law: id.clone(),
                required: row.required.contains(id),
                killed,
                detail,
                millis,
            });
            self.runner.console.busy(format!(
                "{} of {} pairs of mutant and law done",
                cells.len(),
                self.total
            ));
        }
        Ok(())
    }

    /// Runs each untidy part again with no mutant. If it fails now, what it
    /// left behind may be all that killed the later mutants.
    fn controls(&self, laws: &[SuiteLaw]) -> Result<Vec<Law>, Error> {
        let untidy = self.untidy.lock().expect("a trial does not panic");
        let mut laws = laws.to_vec();
        for LawInfo { id, parts, .. } in laws.iter_mut().map(|law| &mut law.info) {
            parts.retain(|part| untidy.contains(&(id.clone(), part.name.clone())));
        }
        laws.retain(|law| !law.info.parts.is_empty());
        self.runner.run(&laws, |_| ())
    }

    /// Runs the law's parts, the quickest first, until one fails. Those in real
    /// time go last, because a mutant can make one wait out a real timeout.
    fn until_failure(&self, law: &SuiteLaw, before: &Law) -> Result<Law, Error> {
        let mut parts: Vec<_> = law
            .info
            .parts
            .iter()
            .filter(|_| law.info.problem.is_none())
            .collect();
        parts.sort_by_key(|part| {
            let known = before.parts.iter().find(|it| it.info.name == part.name);
            (part.once, known.map(|it| it.millis))
        });
        let mut done = Vec::new();
        for part in parts {
            let _turn = part.once.then(|| self.turns[&law.info.id].lock());
            let part = self.runner.part(law, part, Mode::Detect, 1, &|_| ())?;
            let failed = part.result.verdict == Verdict::Failed;
            if failed && part.info.once {
                let mut untidy = self.untidy.lock().expect("a trial does not panic");
                untidy.insert((law.info.id.clone(), part.info.name.clone()));
            }
            done.push(part);
            if failed {
                break;
            }
        }
        Ok(Law::new(law, done))
    }
}

fn verdict(law: &Law) -> (bool, String) {
    let headline = law.headline();
    match law.verdict {
        Verdict::Failed => (true, headline),
        Verdict::Skipped | Verdict::Inconclusive => (false, format!("{}: {headline}", law.verdict)),
        Verdict::Passed => (false, "the law passed".to_owned()),
        held => (
            false,
            format!("{held} in {}", amount(law.schedules, "schedule")),
        ),
    }
}
