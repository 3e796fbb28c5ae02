//! `--time`: one whole run, and then further seeds until the time is up.
//!
//! Invariant: the first round always finishes, so every law has a verdict. A later
//! round adds only what it completed, and a failure is on disk before the next
//! round starts.

use std::time::{Duration, Instant};

use racelaw_protocol::Verdict;

use super::session::Session;
use crate::error::Error;
use crate::report::{self, Law, Report, Seeds, Shard};
use crate::runner::{self, CUT_SHORT, Runner};
use crate::suites::SuiteLaw;

/// How far apart the first seeds of two shards are.
const SHARD_STRIDE: u64 = 1 << 32;
/// How often the seeds are printed and the reports written.
const CHECKPOINT: Duration = Duration::from_secs(60);

pub(super) struct Soak<'a> {
    pub session: &'a Session<'a>,
    pub filters: &'a [String],
    pub shard: Option<Shard>,
}

impl Soak<'_> {
    pub fn run(&self, laws: &[SuiteLaw], time: Duration) -> Result<bool, Error> {
        let (session, console) = (self.session, self.session.console);
        let deadline = Instant::now() + time;
        let offset = self
            .shard
            .as_ref()
            .map_or(0, |shard| u64::from(shard.index - 1));
        let mut seeds = Seeds {
            first: session.seed.wrapping_add(offset * SHARD_STRIDE),
            count: 1,
        };
        let span = humantime::format_duration(time);
        console.say(&format!("soaking for {span}, from seed {}", seeds.first));

        let first = Runner {
            seed: seeds.first,
            ..session.runner()
        };
        let mut done = first.run(laws, |law| console.say(&report::law_line(law)))?;
        session.keep(&self.report(&done, seeds))?;
        let mut kept = Instant::now();
        while !runner::interrupted() && Instant::now() < deadline {
            let open = still_open(laws, &done);
            if open.is_empty() {
                console.say("no law is left that another seed could break");
                break;
            }
            let seed = seeds.first.wrapping_add(seeds.count);
            let round = Runner {
                seed,
                deadline: Some(deadline),
                regressions: false,
                ..first
            };
            let (mut found, mut whole) = (false, true);
            for mut law in round.run(&open, |_| ())? {
                let started = law.parts.len();
                law.parts
                    .retain(|part| part.result.reason.as_deref() != Some(CUT_SHORT));
                whole &= law.parts.len() == started;
                let known = done.binary_search_by(|known| known.id.cmp(&law.id));
                let known = &mut done[known.expect("the first round ran every law")];
                known.absorb(law.parts);
                if known.verdict.fails() {
                    console.say(&format!("{}, with seed {seed}", report::law_line(known)));
                    found = true;
                }
            }
            seeds.count += u64::from(whole || found);
            if found || kept.elapsed() >= CHECKPOINT {
                session.keep(&self.report(&done, seeds))?;
                console.say(&format!("so far: {seeds}"));
                kept = Instant::now();
            }
        }
        session.conclude(&self.report(&done, seeds))
    }

    fn report(&self, done: &[Law], seeds: Seeds) -> Report {
        let report = self.session.report(self.filters, done.to_vec());
        Report {
            shard: self.shard.clone(),
            soak: vec![seeds],
            ..report
        }
    }
}

/// The sampled parts of the laws that have not failed.
fn still_open(laws: &[SuiteLaw], done: &[Law]) -> Vec<SuiteLaw> {
    let unbroken = laws
        .iter()
        .zip(done)
        .filter(|(_, done)| !done.verdict.fails());
    let open = unbroken.map(|(law, done)| {
        let sampled = done
            .parts
            .iter()
            .filter(|part| part.result.verdict == Verdict::Sampled);
        let mut law = law.clone();
        law.info.parts = sampled.map(|part| part.info.clone()).collect();
        law
    });
    open.filter(|law| !law.info.parts.is_empty()).collect()
}
