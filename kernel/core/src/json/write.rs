//! Writing JSON.
//!
//! Invariant: the canonical and the indented form spell every scalar alike,
//! and reading either gives the value back.

use std::fmt::{self, Write};

use super::{Json, Object};

impl Json {
    /// The canonical form: no whitespace, keys sorted by code point. It is what ids hash.
    pub fn canonical(&self) -> String {
        let mut out = String::with_capacity(256);
        write_canonical(&mut out, self);
        out
    }

    /// The form for files: sorted keys, a two-space indent and a final newline.
    pub fn pretty(&self) -> String {
        self.pretty_keeping(&Json::Null)
    }

    /// As [`pretty`](Self::pretty), but `unsorted`, a value borrowed from this
    /// one, keeps its keys in the order that they were listed in.
    pub(crate) fn pretty_keeping(&self, unsorted: &Json) -> String {
        let mut out = String::new();
        write_pretty(&mut out, self, 0, unsorted);
        out.push('\n');
        out
    }

    /// Appends the canonical form. Of an object, it has only the members whose keys are `kept`.
    pub(crate) fn write_canonical_of(&self, out: &mut String, kept: &dyn Fn(&str) -> bool) {
        match self {
            Self::Object(object) => write_members(out, object, kept),
            other => write_canonical(out, other),
        }
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.canonical())
    }
}

fn write_canonical(out: &mut String, value: &Json) {
    match value {
        Json::Null => out.push_str("null"),
        Json::Bool(true) => out.push_str("true"),
        Json::Bool(false) => out.push_str("false"),
        Json::Int(integer) => drop(write!(out, "{integer}")),
        Json::BigInt(digits) => out.push_str(digits),
        Json::Float(float) => write_float(out, *float),
        Json::Text(text) => write_string(out, text),
        Json::Array(items) => {
            out.push('[');
            for (at, item) in items.iter().enumerate() {
                if at > 0 {
                    out.push(',');
                }
                write_canonical(out, item);
            }
            out.push(']');
        }
        Json::Object(object) => write_members(out, object, &|_| true),
    }
}

fn write_members(out: &mut String, object: &Object, kept: &dyn Fn(&str) -> bool) {
    out.push('{');
    let opened = out.len();
    for member in &object.members {
        if kept(&member.key) {
            if out.len() > opened {
                out.push(',');
            }
            write_string(out, &member.key);
            out.push(':');
            write_canonical(out, &member.value);
        }
    }
    out.push('}');
}

fn write_pretty(out: &mut String, value: &Json, depth: usize, unsorted: &Json) {
    let keyed = |(key, value)| (Some(key), value);
    let (brackets, children): (_, Vec<(Option<&str>, &Json)>) = match value {
        Json::Array(items) => (['[', ']'], items.iter().map(|item| (None, item)).collect()),
        Json::Object(object) if std::ptr::eq(value, unsorted) => {
            (['{', '}'], object.listed().map(keyed).collect())
        }
        Json::Object(object) => (['{', '}'], object.iter().map(keyed).collect()),
        scalar => return write_canonical(out, scalar),
    };
    let new_line = |out: &mut String, depth| {
        out.push('\n');
        (0..depth).for_each(|_| out.push_str("  "));
    };
    out.push(brackets[0]);
    for (at, (key, child)) in children.iter().enumerate() {
        if at > 0 {
            out.push(',');
        }
        new_line(out, depth + 1);
        if let Some(key) = key {
            write_string(out, key);
            out.push_str(": ");
        }
        write_pretty(out, child, depth + 1, unsorted);
    }
    if !children.is_empty() {
        new_line(out, depth);
    }
    out.push(brackets[1]);
}

/// How many bytes come before the first that a JSON string cannot hold as it is.
///
/// Hashing a document is mostly this scan, so it takes eight bytes at a time.
pub(super) fn plain_prefix(bytes: &[u8]) -> usize {
    const EACH: u64 = u64::MAX / 0xff;
    let mut rest = bytes;
    while let Some((word, after)) = rest.split_first_chunk() {
        // Subtracting sets the top bit of a byte that was below the bound. The XORs make one byte zero.
        let word = u64::from_le_bytes(*word);
        let control = word.wrapping_sub(EACH * 0x20);
        let quote = (word ^ (EACH * b'"' as u64)).wrapping_sub(EACH);
        let backslash = (word ^ (EACH * b'\\' as u64)).wrapping_sub(EACH);
        if (control | quote | backslash) & !word & (EACH * 0x80) != 0 {
            break;
        }
        rest = after;
    }
    while let [b' '..=b'!' | b'#'..=b'[' | b']'..=0xff, after @ ..] = rest {
        rest = after;
    }
    bytes.len() - rest.len()
}

fn write_string(out: &mut String, mut text: &str) {
    out.push('"');
    loop {
        let plain = plain_prefix(text.as_bytes());
        if plain == text.len() {
            break;
        }
        out.push_str(&text[..plain]);
        match text.as_bytes()[plain] {
            b'"' => out.push_str("\\\""),
            b'\\' => out.push_str("\\\\"),
            0x08 => out.push_str("\\b"),
            0x0c => out.push_str("\\f"),
            b'\n' => out.push_str("\\n"),
            b'\r' => out.push_str("\\r"),
            b'\t' => out.push_str("\\t"),
            control => drop(write!(out, "\\u{control:04x}")),
        }
        text = &text[plain + 1..];
    }
    out.push_str(text);
    out.push('"');
}

/// Takes ryu's digits, which break ties to even where std's do not. Its layout
/// differs from ours only in the exponent, and between 1e-5 and 1e-4.
fn write_float(out: &mut String, float: f64) {
    if float.is_sign_negative() {
        out.push('-');
    }
    let mut buffer = ryu::Buffer::new();
    let shortest = buffer.format(float.abs());
    if let Some((mantissa, exponent)) = shortest.split_once('e') {
        let (sign, digits) = exponent
            .strip_prefix('-')
            .map_or(('+', exponent), |digits| ('-', digits));
        let _ = write!(out, "{mantissa}e{sign}{digits:0>2}");
    } else if let Some(digits) = shortest.strip_prefix("0.0000") {
        let (first, rest) = digits.split_at(1);
        let point = if rest.is_empty() { "" } else { "." };
        let _ = write!(out, "{first}{point}{rest}e-05");
    } else {
        out.push_str(shortest);
    }
}
