//! Markdown tables, printed a row at a time so that a slow section shows its progress.

/// Starts a table under a heading. The first column holds names, and the rest figures.
pub fn heading(title: &str, columns: &[&str]) {
    println!("\n### {title}\n");
    row(columns);
    println!("| --- |{}", " ---: |".repeat(columns.len() - 1));
}

/// Prints one row.
pub fn row(cells: &[&str]) {
    println!("| {} |", cells.join(" | "));
}

/// Three significant figures, or a whole number with its thousands marked.
pub fn figure(value: f64) -> String {
    match value {
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        _ => whole(value.round() as u64),
    }
}

/// A count with its thousands marked.
pub fn whole(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", whole(count / 1000), count % 1000),
    }
}

/// A ratio.
pub fn times(ratio: f64) -> String {
    format!("{}×", figure(ratio))
}

/// Seconds, in the unit that suits them.
pub fn span(seconds: f64) -> String {
    match seconds {
        ..1e-6 => format!("{} ns", figure(seconds * 1e9)),
        ..1e-3 => format!("{} µs", figure(seconds * 1e6)),
        ..1.0 => format!("{} ms", figure(seconds * 1e3)),
        _ => format!("{} s", figure(seconds)),
    }
}

/// Prints a ratio beside the least that it should be.
pub fn at_least(what: &str, ratio: f64, target: f64) {
    judge(what, ratio, &format!("at least {target}×"), ratio >= target);
}

/// Prints a ratio beside the most that it should be.
pub fn at_most(what: &str, ratio: f64, target: f64) {
    judge(what, ratio, &format!("at most {target}×"), ratio <= target);
}

fn judge(what: &str, ratio: f64, target: &str, met: bool) {
    let verdict = if met { "met" } else { "**missed**" };
    println!(
        "\n{what}: **{}**. Target, {target}: {verdict}.",
        times(ratio)
    );
}
