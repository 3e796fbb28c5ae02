//! Phrases that every rendering shares.

use indicatif::HumanCount;
use racelaw_protocol::{Count, Verdict, printable};

use super::{Law, Part};

/// `1 schedule`, `10,000 schedules`.
pub fn amount(count: u64, thing: &str) -> String {
    format!(
        "{} {thing}{}",
        HumanCount(count),
        if count == 1 { "" } else { "s" }
    )
}

/// `text` on one line, with no control characters.
pub fn one_line(text: &str) -> String {
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// A statement in pieces, each with whether it stood between backticks.
pub fn pieces(statement: &str) -> Vec<(&str, bool)> {
    match statement.matches('`').count() % 2 {
        0 => statement
            .split('`')
            .zip([false, true].into_iter().cycle())
            .collect(),
        _ => vec![(statement, false)],
    }
}

/// What a proof does and does not cover.
pub const SCOPE_OF_PROOFS: &str = "A proof covers the steps that go through racelaw's primitives \
    and seams, within the law's bounds on faults and stalls.";

impl Law {
    /// How much was run, or else why nothing was.
    pub fn extent(&self) -> String {
        match (self.verdict, &self.parts[..]) {
            (Verdict::Skipped, _) => one_line(self.reason.as_deref().unwrap_or_default()),
            _ if self.schedules == 0 => String::new(),
            (Verdict::Sampled, parts) => {
                let sampled = parts
                    .iter()
                    .filter(|part| part.result.verdict == Verdict::Sampled);
                let orders = sampled.filter_map(Part::orders).next();
                let orders = orders
                    .map(|orders| format!(", {orders}"))
                    .unwrap_or_default();
                amount(self.schedules, "schedule") + &orders
            }
            _ => amount(self.schedules, "schedule"),
        }
    }
}

impl Part {
    pub fn orders(&self) -> Option<String> {
        let orders = self.result.orders?;
        let about = if orders.exact { "" } else { "about " };
        let more = if orders.still_finding {
            " and still finding more"
        } else {
            ""
        };
        Some(format!(
            "{about}{}{more}",
            amount(orders.distinct, "distinct order")
        ))
    }

    /// Its bounds, and how much of them was run.
    pub fn facts(&self) -> Vec<String> {
        if self.info.once {
            return vec!["runs once, unsimulated".to_owned()];
        }
        let bound = |most: u32, thing| match most {
            0 => format!("no {thing}s"),
            _ => format!("up to {}", amount(most.into(), thing)),
        };
        let mut facts = vec![amount(self.result.schedules, "schedule")];
        facts.extend(self.orders());
        facts.extend([
            bound(self.info.faults, "fault"),
            bound(self.info.stalls, "stall"),
        ]);
        facts
    }

    /// `scoring: 1`, `retries: 0 to 3`.
    pub fn counted(&self) -> Vec<String> {
        let phrase = |Count { label, least, most }: &Count| match least == most {
            true => format!("{label}: {most}"),
            false => format!("{label}: {least} to {most}"),
        };
        self.result.counts.iter().map(phrase).collect()
    }
}
