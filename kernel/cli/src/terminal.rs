//! Showing text that a candidate or a bundle supplied.
//!
//! Invariant: it stays on its line, so it can neither forge a verdict nor drive the terminal.

pub fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter.is_control() {
            true => line.extend(letter.escape_default()),
            false => line.push(letter),
        }
    }
    line
}
