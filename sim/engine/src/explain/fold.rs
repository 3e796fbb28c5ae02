//! Telling a gate's entry as one line, and not as the lock behind it.
//!
//! A note that is made on taking a lock, and names that lock, stands for the whole
//! of that hold. No mark is lost: the note takes over those of the lines it replaces.

use crate::{Step, Topic};

pub(super) fn fold_holds_into_notes(steps: Vec<Step>) -> Vec<Step> {
    let mut folded: Vec<Step> = Vec::with_capacity(steps.len());
    // The lock that the last line stands for, for as long as its task still holds it.
    let mut hold: Option<String> = None;
    for step in steps {
        let Some(last) = folded.last_mut().filter(|last| last.task == step.task) else {
            hold = None;
            folded.push(step);
            continue;
        };
        let names = |lock: &String| step.text.contains(lock);
        let is_plumbing = matches!(step.topic, Topic::Lock | Topic::Signal);
        if let Some(lock) = hold.take().filter(|lock| is_plumbing && names(lock)) {
            last.mark = last.mark.or(step.mark);
            last.matters |= step.matters;
            hold = step.held.contains(&lock).then_some(lock);
        } else if (last.topic, step.topic) == (Topic::Lock, Topic::Note)
            && last.number == step.number
            && last
                .held
                .last()
                .is_some_and(|lock| names(lock) && last.text.ends_with(lock))
        {
            hold = last.held.pop();
            (last.text, last.topic) = (step.text, Topic::Note);
            last.matters |= step.matters;
        } else {
            folded.push(step);
        }
    }
    folded
}
