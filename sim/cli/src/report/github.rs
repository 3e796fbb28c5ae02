//! Annotations that GitHub Actions shows on the failing line.

use std::path::Path;

use racelaw_protocol::Verdict;

use super::{Law, Report};

pub(super) fn annotations(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for law in &report.laws {
        let (level, text) = match law.verdict {
            Verdict::Skipped if report.deny.skips => ("error", law.extent()),
            Verdict::Skipped => ("warning", law.extent()),
            verdict if verdict.fails() => ("error", law.explanations().join("\n")),
            _ => continue,
        };
        let (file, line) = place(law);
        let file = property(&format!("{}{file}", report.folder));
        let title = property(&format!("{} {}", law.id, law.verdict));
        lines.push(format!(
            "::{level} file={file},line={line},title={title}::{}",
            data(&text)
        ));
    }
    lines.extend(
        report
            .stale()
            .iter()
            .map(|stale| format!("::warning title=stale::{}", data(stale))),
    );
    lines
}

/// Where the law failed if that is in the workspace, and otherwise where it is stated.
fn place(law: &Law) -> (&str, u32) {
    let failure = law
        .parts
        .iter()
        .find_map(|part| part.result.failure.as_ref());
    let location = failure.and_then(|failure| failure.location.as_ref()?.rsplit_once(':'));
    let own = location.filter(|(file, _)| Path::new(file).is_relative());
    own.and_then(|(file, line)| Some((file, line.parse().ok()?)))
        .unwrap_or((&law.file, law.line))
}

fn data(text: &str) -> String {
    text.trim_end()
        .replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
