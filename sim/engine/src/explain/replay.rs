//! Running a token's schedule, and telling whether it is still that schedule.

use super::{describe_no_verdict, explain_stuck, trace};
use crate::op::OpKind;
use crate::run::{Ending, Runner, Setup, supervise};
use crate::schedulers::{Guided, Recorder};
use crate::world::Detail;
use crate::{Divergence, Replay, Token};

const ADVICE: &str =
    "If the code has changed since the token was made, run the law again for a new one.";

pub(crate) fn replay(setup: &Setup, token: &Token, break_at: Option<u32>) -> Replay {
    let wanted = token.clone();
    let replayed = supervise(setup, move |runner| {
        let guided = Guided::new(wanted.departures.clone(), wanted.length);
        let mut recorder = Recorder::new(guided, wanted.length, false);
        runner.break_at(break_at);
        let ending = runner.run(&mut recorder, wanted.conditions, Detail::Notes);
        if let Some(why) = describe_no_verdict(&ending, runner.world()) {
            return Replay::Diverged(Divergence {
                step: runner.world().steps as usize + 1,
                text: format!("the replay cannot go on: {why}"),
            });
        }
        match (
            divergence(runner, &wanted, recorder.inner.refused_at),
            ending,
        ) {
            (Some(divergence), _) => Replay::Diverged(divergence),
            (None, Ending::Finished) => Replay::Passed,
            (None, ending) => Replay::Reproduced(trace::failure(
                runner,
                &ending,
                &recorder.preemptions,
                wanted,
            )),
        }
    });
    replayed.unwrap_or_else(|stuck| {
        Replay::Reproduced(explain_stuck(setup, stuck).with_input(token.input()))
    })
}

fn divergence(runner: &mut Runner, token: &Token, refused_at: Option<u32>) -> Option<Divergence> {
    let (checked, stride) = (token.checked as usize, Token::stride(token.checked));
    let events = &runner.world().log.events;
    let span = |index: usize| index * stride..checked.min((index + 1) * stride);
    let differs =
        |&index: &usize| events.get(span(index)).map(Token::mark) != Some(token.marks[index]);
    let marked = (0..token.marks.len()).find(differs).map(span);
    let refused = refused_at
        .map(|step| step as usize)
        .filter(|&step| step < checked);
    let (span, expected) = match (marked, refused) {
        (Some(span), refused) if refused.is_none_or(|step| step >= span.start) => {
            let kind = OpKind::ALL.get(usize::from(token.marks[span.start / stride] & 0x3f));
            let expected = kind
                .filter(|_| span.len() == 1)
                .map(|kind| format!("one that {}", kind.verb()));
            (span, expected)
        }
        (_, refused) => (
            refused.map(|step| step..step + 1)?,
            Some("one by a task that now cannot run, or a choice that is gone".into()),
        ),
    };
    let mut text = match span.len() {
        1 => format!("the replay diverged at step {}\n", span.start + 1),
        _ => format!(
            "the replay diverged between steps {} and {}\n",
            span.start + 1,
            span.end
        ),
    };
    if let Some(expected) = expected {
        text += &format!(
            "  the token has  {}\n",
            expected.trim_end_matches(" of").trim_end_matches(" on")
        );
    }
    let taken = trace::lines_of(runner, span.clone());
    for line in taken.iter().take(8) {
        text += &format!("  the code has   {line}\n");
    }
    if taken.is_empty() {
        text += "  the code has   no such step: the schedule ended first\n";
    }
    Some(Divergence {
        step: span.start + 1,
        text: text + ADVICE,
    })
}
