//! The matrix as the user sees it.

use std::collections::BTreeSet;

use racelaw_mutants::{Placement, Plan};
use racelaw_protocol::{Verdict, printable};

use super::Matrix;
use crate::args::quoted;
use crate::console::{Console, verdict_style};
use crate::report::amount;

/// How much of a failure's first line is shown.
const DETAIL_CHARS: usize = 100;

fn status(word: &str, is_good: bool) -> String {
    let style = verdict_style(if is_good {
        Verdict::Passed
    } else {
        Verdict::Failed
    });
    format!("{style}{word:<8}{style:#}")
}

fn brief(text: &str) -> String {
    let line = printable(text.lines().next().unwrap_or_default());
    match line.char_indices().nth(DETAIL_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// `rerun` gives the command that runs one law against one mutant.
pub fn print_matrix(
    matrix: &Matrix,
    plan: &Plan,
    rerun: impl Fn(&str, &str) -> String,
    console: &Console,
) {
    let name = |index: usize| plan.mutants()[index].name.as_str();
    let width = matrix
        .cells
        .iter()
        .map(|cell| name(cell.mutant).len())
        .max()
        .unwrap_or(0);
    for cell in matrix
        .cells
        .iter()
        .filter(|cell| cell.required || cell.killed)
    {
        let word = status(if cell.killed { "killed" } else { "survived" }, cell.killed);
        console.say(&format!(
            "{word}  {:<width$}  {:<4} {}",
            name(cell.mutant),
            printable(&cell.law),
            brief(&cell.detail)
        ));
    }

    let mut attention = Vec::new();
    for (id, law) in matrix
        .baseline
        .iter()
        .filter(|(_, law)| law.verdict.fails())
    {
        attention.push(format!(
            "{id} does not hold with no mutant: {}",
            brief(&law.headline())
        ));
    }
    for cell in matrix.misses() {
        let (mutant, law) = (&plan.mutants()[cell.mutant], printable(&cell.law));
        let command = rerun(&quoted(&law), &mutant.name);
        attention.push(format!(
            "{}: {law} does not kill `{}`: {}\n  {command}",
            mutant.place,
            mutant.name,
            brief(&cell.detail)
        ));
    }
    for (&index, error) in &matrix.broken {
        attention.push(format!(
            "{}  {}\n{}",
            status("broken", false),
            name(index),
            printable(&error.to_string())
        ));
    }
    if !matrix.idle.is_empty() {
        let verb = if matrix.idle.len() == 1 {
            "kills"
        } else {
            "kill"
        };
        attention.push(format!("{} {verb} no mutant", matrix.idle.join(", ")));
    }
    attention
        .iter()
        .for_each(|text| console.say(&format!("\n{text}")));

    let tried: BTreeSet<usize> = matrix.cells.iter().map(|cell| cell.mutant).collect();
    let survived = matrix
        .misses()
        .map(|cell| cell.mutant)
        .collect::<BTreeSet<_>>()
        .len();
    let (killed, broken) = (tried.len() - survived, matrix.broken.len());
    let idle = amount(matrix.idle.len() as u64, "law");
    console.say(&format!(
        "\n{killed} killed, {survived} survived, {broken} broken, {idle} with no kill"
    ));
}

/// Says how each of `chosen` is built. Returns whether all of them fit.
pub fn print_placements(plan: &mut Plan, chosen: &[usize], console: &Console) -> bool {
    let (mut shared, mut alone, mut broken) = (0, 0, 0);
    for &index in chosen {
        plan.check_syntax(index);
        let misfit = plan
            .take_misfit(index)
            .map(|misfit| printable(&misfit.to_string()));
        let name = &plan.mutants()[index].name;
        let (count, line) = match plan.placement(index) {
            Some(Placement::Shared) => (&mut shared, format!("{}  {name}", status("shared", true))),
            Some(Placement::Alone(why)) => (
                &mut alone,
                format!("{}  {name}: {why}", status("alone", true)),
            ),
            None => (
                &mut broken,
                format!(
                    "{}  {}",
                    status("broken", false),
                    misfit.unwrap_or_default()
                ),
            ),
        };
        *count += 1;
        console.say(&line);
    }
    console.say(&format!(
        "\n{shared} in the shared build, {alone} built alone, {broken} broken"
    ));
    broken == 0
}
