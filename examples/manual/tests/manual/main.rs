//! The manual says what happens.

#[path = "../../src/fences.rs"]
mod fences;
#[cfg(unix)]
mod tutorial;

use std::process::Command;

#[test]
fn each_law_in_the_manual_holds_or_fails_as_its_page_says() {
    let output = Command::new(env!("CARGO_BIN_EXE_manual-laws"))
        .output()
        .unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    for (family, result) in [("test HOLDS", "ok"), ("test FAILS", "FAILED")] {
        let lines: Vec<_> = text
            .lines()
            .filter(|line| line.starts_with(family))
            .collect();
        assert!(!lines.is_empty(), "{text}");
        assert!(lines.iter().all(|line| line.ends_with(result)), "{text}");
    }
}
