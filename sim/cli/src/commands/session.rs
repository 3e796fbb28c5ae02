//! What `run` and `replay` share: the built laws, and the way from results to a verdict.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use racelaw_protocol::{
    Backend, DEFAULT_SEED, LawId, LawToken, Regression, Regressions, ReplayCommands,
};

use crate::args::{RunFlags, quoted};
use crate::console::Console;
use crate::error::Error;
use crate::filter::names_id;
use crate::mutants::{self, Bench};
use crate::report::{self, Deny, Law, Part, Report, Selection};
use crate::runner::{self, Runner};
use crate::suites::{self, Build, Env, Suite, SuiteLaw, Workspace};

pub struct Session<'a> {
    /// The name that this program was called by.
    name: &'a str,
    flags: &'a RunFlags,
    pub console: &'a Console,
    pub workspace: Workspace,
    suites: Vec<Arc<Suite>>,
    /// Every law of the suites that were built, in the order of their ids.
    pub laws: Vec<SuiteLaw>,
    pub seed: u64,
    out: PathBuf,
    started: Instant,
    /// Keeps another run from rebuilding the suites of a mutant.
    _bench: Option<Bench>,
}

impl<'a> Session<'a> {
    /// Builds the suites that `filters` need. Without `--out`, reports go to
    /// `subfolder` of the usual place.
    pub fn open(
        name: &'a str,
        flags: &'a RunFlags,
        filters: &[String],
        subfolder: &str,
        console: &'a Console,
    ) -> Result<Self, Error> {
        // However this run ends, an older one's reports must not stand in for it.
        let workspace =
            Workspace::open(flags.cargo.manifest_path.as_deref()).inspect_err(|_| {
                if let Some(out) = &flags.out {
                    report::remove(out);
                }
            })?;
        let usual = || workspace.report_folder().join(subfolder);
        let out = flags.out.clone().unwrap_or_else(usual);
        report::remove(&out);
        let build = Build {
            workspace: &workspace,
            cargo: &flags.cargo,
            backend: flags.backend,
        };
        let (bench, suites, env) = match &flags.mutant {
            Some(name) => {
                let (bench, built) = Bench::with_mutant(&build, name, filters, console)?;
                (Some(bench), built.suites, built.env)
            }
            None => (None, build.suites(filters, console)?, Env::new()),
        };
        fs::create_dir_all(&out).map_err(Error::io("create", &out))?;
        let fresh = || {
            flags
                .time
                .map_or(DEFAULT_SEED, |_| fastrand::u32(..).into())
        };
        Ok(Self {
            name,
            flags,
            console,
            laws: suites::laws(&suites, &env)?,
            suites,
            workspace,
            seed: flags.search.seed.unwrap_or_else(fresh),
            out,
            started: Instant::now(),
            _bench: bench,
        })
    }

    pub fn runner(&self) -> Runner<'_> {
        Runner {
            search: &self.flags.search,
            seed: self.seed,
            backend: self.flags.backend,
            echo: self.flags.no_capture,
            regressions: true,
            deadline: None,
            console: self.console,
        }
    }

    /// The report of `laws`, with the commands that replay each failure.
    pub fn report(&self, filters: &[String], mut laws: Vec<Law>) -> Report {
        for law in &mut laws {
            for part in &mut law.parts {
                part.replay = self.replay_commands(&law.id, part);
            }
        }
        mutants::annotate(&self.workspace, &mut laws);
        let (commit, folder) = self.workspace.git_position();
        let flags = self.flags;
        Report {
            seed: self.seed,
            commit,
            folder,
            selection: Selection {
                filters: filters.to_vec(),
                backend: flags.backend,
                mutant: flags.mutant.clone(),
                budget: flags.search.schedules,
                release: flags.cargo.release,
                features: flags.cargo.feature_set(),
            },
            deny: Deny {
                skips: flags.deny_skips,
                stale: flags.deny_stale,
                losses: false,
            },
            interrupted: runner::interrupted(),
            orphans: self.orphans(filters),
            millis: self.started.elapsed().as_millis() as u64,
            laws,
            ..Report::default()
        }
    }

    /// Saved failures whose law or part is not in the package that holds them.
    fn orphans(&self, filters: &[String]) -> Vec<String> {
        let fits = |entry: &Regression, folder: &Path| {
            suites::find(&self.laws, &entry.id).is_some_and(|law| {
                law.suite.folder == folder && entry.token.part_of(&law.info).is_ok()
            })
        };
        let wanted = |id| filters.is_empty() || filters.iter().any(|it| names_id(it, id));
        let mut orphans = Vec::new();
        for suite in &self.suites {
            let entries = suite.regressions.entries().iter();
            let lost = entries.filter(|entry| wanted(&entry.id) && !fits(entry, &suite.folder));
            orphans.extend(lost.map(|entry| format!("{} {}", entry.id, entry.token)));
        }
        orphans.sort();
        orphans.dedup();
        orphans
    }

    fn replay_commands(&self, id: &LawId, part: &Part) -> Option<ReplayCommands> {
        let token = LawToken::of(&part.info, part.result.failure.as_ref()?);
        let RunFlags {
            search,
            backend,
            mutant,
            cargo,
            ..
        } = self.flags;
        let flag = |name: &str, value: Option<String>| {
            value
                .map(|value| format!(" --{name} {}", quoted(&value)))
                .unwrap_or_default()
        };
        let path = |path: &PathBuf| path.display().to_string();
        let build = [
            flag("mutant", mutant.clone()),
            flag(
                "backend",
                (*backend != Backend::Sim).then(|| backend.to_string()),
            ),
            flag(
                "timeout",
                search.timeout.map(|span| format!("{}s", span.as_secs())),
            ),
            flag(
                "features",
                (!cargo.features.is_empty()).then(|| cargo.features.join(",")),
            ),
            flag("manifest-path", cargo.manifest_path.as_ref().map(path)),
            if cargo.release { " --release" } else { "" }.to_owned(),
        ];
        let budget = flag("schedules", search.schedules.map(|n| n.to_string()));
        let (start, build) = (format!("{} replay {id}", self.name), build.concat());
        let searched = format!(" --seed {}{budget}", part.seed);
        // A rerun searches again, unless the part has no schedules at all.
        let again = if token.is_rerun() && !part.info.once {
            &searched
        } else {
            ""
        };
        Some(ReplayCommands {
            by_seed: format!("{start}{searched}{build}"),
            by_token: format!("{start} --token {token}{again}{build}"),
        })
    }

    /// Writes the reports, and saves the failures if that was asked for.
    pub fn keep(&self, report: &Report) -> Result<Vec<PathBuf>, Error> {
        report::write(report, &self.out, true)?;
        let mut saved_in = Vec::new();
        // These are in the user's own tree, even if a scratch copy ran the laws.
        let suites = self.workspace.suites();
        let failed = |law: &&Law| self.flags.save && law.verdict.fails();
        for law in report.laws.iter().filter(failed) {
            let Some(suite) = suites.iter().find(|suite| suite.name() == law.suite) else {
                continue;
            };
            let mut file = Regressions::load(suite.folder())?;
            for part in &law.parts {
                let scheduled = part
                    .result
                    .failure
                    .as_ref()
                    .filter(|it| it.schedule.is_some());
                let Some(failure) = scheduled else { continue };
                let token = LawToken::of(&part.info, failure);
                let remark = failure.message.lines().next().unwrap_or_default();
                file.save(
                    Regression {
                        id: law.id.clone(),
                        token,
                    },
                    remark,
                )?;
                saved_in.push(file.path().to_owned());
            }
        }
        saved_in.sort();
        saved_in.dedup();
        Ok(saved_in)
    }

    /// Keeps the report, prints its ending, and returns whether the gate passes.
    pub fn conclude(&self, report: &Report) -> Result<bool, Error> {
        // A report that cannot be written must not hide the failures that it holds.
        report::print_attention(report, self.console);
        for file in self.keep(report)? {
            self.console
                .say(&format!("saved in {}", report::shown(&file)));
        }
        Ok(report::print_verdict(report, &self.out, self.console))
    }
}
