//! Running a part on the engine.
//!
//! Invariant: a schedule that skips proves nothing, and ends nothing either: the
//! search goes on, and a failure in another schedule outranks the skip.

use std::panic;
use std::time::Duration;

use racelaw_engine::{Explorer, FailureKind, Mark, Outcome, Replay, Token};
use racelaw_protocol::wire::Reply;
use racelaw_protocol::{
    Count, Failure, Orders, PartResult, Replayed, RunPart, Stale, Step, Verdict,
};

use super::{Body, Part, worker};
use crate::kit::skip::{self, Skipped};

pub(super) fn search(part: &Part, request: &RunPart, regressions: &[String]) -> PartResult {
    let explorer = explorer(part, request);
    let mut stale = Vec::new();
    for schedule in regressions {
        let reason = match schedule
            .parse()
            .map(|token| run_again(&explorer, part, &token))
        {
            Ok(Replayed::Ran(result)) if result.verdict.fails() => {
                return PartResult { stale, ..result };
            }
            Ok(Replayed::Ran(_)) => continue,
            Ok(Replayed::Diverged(reason)) => reason,
            Err(error) => error.to_string(),
        };
        let reason = reason.lines().next().unwrap_or_default().to_owned();
        stale.push(Stale {
            schedule: schedule.clone(),
            reason,
        });
    }
    let outcome = match part.body {
        Body::Plain(body) => explorer.run(move || one_schedule(body)),
        Body::Generated { run, .. } => run(&explorer),
    };
    let result = match (skip::take_reason(), outcome.failure()) {
        (None, _) => result_of(&outcome, part),
        (Some(reason), None) => PartResult::because(Verdict::Skipped, reason),
        // Only a replay can tell whether the schedule that failed is one that skipped.
        (Some(_), Some(failure)) => match run_again(&explorer, part, failure.token()) {
            Replayed::Ran(result) if result.verdict == Verdict::Skipped => result,
            _ => result_of(&outcome, part),
        },
    };
    PartResult { stale, ..result }
}

pub(super) fn replay(
    part: &Part,
    request: &RunPart,
    schedule: &str,
    break_at: Option<u32>,
) -> Reply {
    let mut explorer = explorer(part, request);
    if let Some(step) = break_at {
        explorer = explorer.break_at(step as usize);
    }
    match schedule.parse() {
        Ok(token) => Reply::Finished(run_again(&explorer, part, &token)),
        Err(error) => Reply::Refused(error.to_string()),
    }
}

fn explorer(part: &Part, request: &RunPart) -> Explorer {
    let settings = &part.settings;
    let mut explorer = Explorer::new()
        .strategy(settings.strategy)
        .seed(request.seed)
        .shrinks(!matches!(request.mode, racelaw_protocol::Mode::Detect))
        .jobs(request.jobs)
        .faults(settings.faults.unwrap_or(0))
        .stalls(settings.stalls.unwrap_or(0))
        .seams_only(settings.seams_only);
    if let Some(schedules) = request.schedules.or(settings.schedules) {
        explorer = explorer.schedules(schedules);
    }
    if let Some(steps) = settings.max_steps {
        explorer = explorer.max_steps(steps);
    }
    if let Some(bytes) = settings.stack_size {
        explorer = explorer.stack_size(bytes);
    }
    if let Some(seconds) = request.timeout.or(settings.timeout) {
        // The engine names the task that is stuck, so it gets to speak before the supervisor.
        explorer = explorer.watchdog(Duration::from_secs(seconds) / 2);
    }
    explorer
}

/// Runs a law's function once, and lets a skip end it quietly.
pub fn one_schedule(body: impl FnOnce()) {
    worker::count_run();
    if let Err(payload) = panic::catch_unwind(panic::AssertUnwindSafe(body))
        && !payload.is::<Skipped>()
    {
        panic::resume_unwind(payload);
    }
}

fn run_again(explorer: &Explorer, part: &Part, token: &Token) -> Replayed {
    let replay = match part.body {
        Body::Plain(body) => explorer.replay(token, move || one_schedule(body)),
        Body::Generated { replay, .. } => replay(explorer, token),
    };
    let result = match (replay, skip::take_reason()) {
        (Replay::Reproduced(failure), skipped) if skipped.is_none() || is_own_panic(&failure) => {
            PartResult::failed(failure_of(&failure))
        }
        (_, Some(reason)) => PartResult::because(Verdict::Skipped, reason),
        (Replay::Diverged(divergence), _) => return Replayed::Diverged(divergence.to_string()),
        _ => PartResult::because(Verdict::Sampled, "one schedule was replayed"),
    };
    Replayed::Ran(PartResult {
        schedules: 1,
        ..result
    })
}

/// Whether a skip cannot be the cause. A skip leaves tasks waiting, and unwinds with no place.
fn is_own_panic(failure: &racelaw_engine::Failure) -> bool {
    failure.kind() == FailureKind::Panic && failure.location().is_some()
}

fn result_of(outcome: &Outcome, part: &Part) -> PartResult {
    let mut reason = outcome.reason().map(str::to_owned);
    let verdict = match outcome.verdict() {
        crate::Verdict::Proved => Verdict::Proved,
        crate::Verdict::Sampled if part.settings.prove => {
            let why = reason.as_deref().unwrap_or("its strategy only samples");
            reason = Some(format!("the law asks for a proof, and {why}"));
            Verdict::Inconclusive
        }
        crate::Verdict::Sampled => Verdict::Sampled,
        crate::Verdict::Inconclusive => Verdict::Inconclusive,
        crate::Verdict::Failed => Verdict::Failed,
    };
    let orders = outcome.orders().map(|orders| Orders {
        distinct: orders.distinct,
        exact: orders.exact,
        still_finding: orders.still_finding,
    });
    let counts = outcome.counts().iter().map(|count| Count {
        label: count.label.clone(),
        least: count.least,
        most: count.most,
    });
    PartResult {
        schedules: outcome.schedules(),
        reason,
        orders,
        counts: counts.collect(),
        failure: outcome.failure().map(failure_of),
        ..PartResult::new(verdict)
    }
}

fn failure_of(failure: &racelaw_engine::Failure) -> Failure {
    let kind = match failure.kind() {
        FailureKind::Panic => "panic",
        FailureKind::Deadlock => "deadlock",
        FailureKind::Livelock => "livelock",
        FailureKind::Leak => "leaked task",
        FailureKind::StackOverflow => "stack overflow",
        FailureKind::Blocked => "blocked thread",
    };
    let steps = failure.steps().iter().map(|step| Step {
        number: step.number as u64,
        task: step.task.clone(),
        kind: format!("{:?}", step.topic).to_lowercase(),
        text: step.text.clone(),
        place: step.place.as_ref().map(ToString::to_string),
        nanos: step.time.as_nanos().try_into().unwrap_or(u64::MAX),
        locks: step.held.clone(),
        mark: step.mark.map(|mark| match mark {
            Mark::Preempted => "preempted after this".to_owned(),
            Mark::Fault => "an injected fault".to_owned(),
            Mark::Panicked => "the law breaks here".to_owned(),
        }),
        matters: step.matters,
    });
    Failure {
        kind: kind.to_owned(),
        message: failure.message().to_owned(),
        location: failure.location().map(ToString::to_string),
        explanation: failure.to_string(),
        schedule: Some(failure.token().to_string()),
        steps: steps.collect(),
        output: String::new(),
    }
}
