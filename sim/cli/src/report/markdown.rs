//! `report.md`: the summary of a pull request.

use std::fmt::{self, Write};

use super::wording::{SCOPE_OF_PROOFS, amount, one_line, pieces};
use super::{Law, Report};

/// GitHub drops a summary that is too long, so only so much of the failures is told in full.
const FAILURE_BYTES: usize = 48 * 1024;

pub(super) fn render(report: &Report) -> String {
    let mut page = String::new();
    write_page(&mut page, report).expect("writing to memory does not fail");
    page
}

fn write_page(page: &mut String, report: &Report) -> fmt::Result {
    let gate = if report.passes() { "passes" } else { "fails" };
    writeln!(page, "## The gate {gate}: {}\n", report.summary())?;
    writeln!(page, "{}\n", text(&report.circumstances().join(", ")))?;

    let unsettled = report
        .laws
        .iter()
        .filter(|law| !law.verdict.holds())
        .map(|law| format!("**{} {}**: {}", law.id, law.verdict, text(&law.headline())));
    let denials = report.denials().into_iter().map(|why| text(&why));
    let stale = report
        .stale()
        .into_iter()
        .map(|stale| format!("**stale**: {}", text(&stale)));
    write_list(
        page,
        "Needs attention",
        denials.chain(unsettled).chain(stale).collect(),
    )?;
    let changes = report.changes.iter().flatten().map(|change| {
        let stress = if change.kind.is_loss() { "**" } else { "" };
        format!(
            "{stress}{} {}{stress}: {}",
            change.id,
            change.kind,
            text(&change.detail)
        )
    });
    write_list(page, "Changes to the laws", changes.collect())?;

    let (mut room, mut untold) = (FAILURE_BYTES, 0);
    for explanation in report.laws.iter().flat_map(Law::explanations) {
        let Some(left) = room.checked_sub(explanation.len()) else {
            untold += 1;
            continue;
        };
        room = left;
        let longest = explanation
            .split(|c| c != '`')
            .map(str::len)
            .max()
            .unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        writeln!(page, "{fence}text\n{explanation}{fence}\n")?;
    }
    if untold > 0 {
        writeln!(
            page,
            "report.html has {} more.\n",
            amount(untold, "failure")
        )?;
    }

    let laws = amount(report.laws.len() as u64, "law");
    writeln!(page, "<details><summary>{laws}</summary>\n")?;
    writeln!(
        page,
        "| Law | Verdict | Statement | Checked |\n| --- | --- | --- | --- |"
    )?;
    for law in &report.laws {
        let (statement, extent) = (statement(law), text(&law.extent()));
        writeln!(
            page,
            "| {} | {} | {statement} | {extent} |",
            law.id, law.verdict
        )?;
    }
    writeln!(page, "\n{SCOPE_OF_PROOFS}\n\n</details>")
}

fn write_list(page: &mut String, heading: &str, items: Vec<String>) -> fmt::Result {
    if !items.is_empty() {
        writeln!(page, "### {heading}\n\n- {}\n", items.join("\n- "))?;
    }
    Ok(())
}

fn statement(law: &Law) -> String {
    let piece = |(piece, code)| match code {
        true => format!("<code>{}</code>", escaped(piece)),
        false => escaped(piece),
    };
    pieces(&one_line(&law.statement))
        .into_iter()
        .map(piece)
        .collect()
}

/// `raw` as one line in which nothing is markup.
fn text(raw: &str) -> String {
    escaped(&one_line(raw))
}

fn escaped(line: &str) -> String {
    let mut escaped = String::new();
    for c in line.chars() {
        if c.is_ascii_punctuation() && !",.;'\"?/=%".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
