//! What a suite says about its laws before any of them runs.

use nanoserde::{DeBin, SerBin};

use crate::LawId;

/// One law of a suite.
#[derive(Clone, Debug, PartialEq, Eq, SerBin, DeBin)]
pub struct LawInfo {
    /// Its id.
    pub id: LawId,
    /// The name of the function that carries the statement.
    pub name: String,
    /// The sentence that must hold.
    pub statement: String,
    /// The file that states it.
    pub file: String,
    /// The line that states it.
    pub line: u32,
    /// Its parts: the unnamed one, and then the others in source order.
    pub parts: Vec<PartInfo>,
    /// Why it fails without being run: its id is missing, doubled or undeclared.
    pub problem: Option<String>,
}

/// One function of a law.
#[derive(Clone, Debug, Default, PartialEq, Eq, SerBin, DeBin)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct PartInfo {
    /// Its name, which the part that carries the statement does not have.
    pub name: Option<String>,
    /// The function's name.
    pub function: String,
    /// The function's file.
    pub file: String,
    /// The function's line.
    pub line: u32,
    /// It runs once, unsimulated.
    pub once: bool,
    /// The most faults in one schedule.
    pub faults: u32,
    /// The most stalls in one schedule.
    pub stalls: u32,
    /// The seconds that one run of the function may take.
    pub timeout: u64,
}

impl PartInfo {
    /// The part's name, or else its function's.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.function)
    }
}
