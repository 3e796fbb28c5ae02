//! File names in a diff's headers.
//!
//! Invariant: a name that comes out of here is a safe path.

use crate::text::safe_path;

/// Decodes a name in git's C-quoted form, and returns what follows it too.
fn unquote(quoted: &str) -> Option<(String, &str)> {
    let (mut rest, mut name) = (quoted.strip_prefix('"')?.as_bytes(), Vec::new());
    loop {
        let byte;
        (byte, rest) = match rest {
            [b'"', after @ ..] => {
                return Some((String::from_utf8(name).ok()?, str::from_utf8(after).ok()?));
            }
            [
                b'\\',
                high @ b'0'..=b'3',
                middle @ b'0'..=b'7',
                low @ b'0'..=b'7',
                after @ ..,
            ] => ((high & 7) << 6 | (middle & 7) << 3 | (low & 7), after),
            [b'\\', letter, after @ ..] => {
                let at = b"abtnvfr\"\\".iter().position(|known| known == letter)?;
                (b"\x07\x08\t\n\x0b\x0c\r\"\\"[at], after)
            }
            [plain, after @ ..] => (*plain, after),
            [] => return None,
        };
        name.push(byte);
    }
}

/// A name that is quoted, or ends at a tab or the end of the line.
fn decode(field: &str) -> Option<String> {
    match field.starts_with('"') {
        true => unquote(field).map(|(name, _)| name),
        false => field.split('\t').next().map(str::to_owned),
    }
}

fn without_prefix(name: &str) -> Option<String> {
    safe_path(
        name.strip_prefix("a/")
            .or_else(|| name.strip_prefix("b/"))
            .unwrap_or(name),
    )
}

/// The name after `rename from` and the like, which has no prefix.
pub(super) fn bare(field: &str) -> Option<String> {
    safe_path(&decode(field)?)
}

/// The name after `---` or `+++`. The inner `None` is `/dev/null`.
pub(super) fn side(field: &str) -> Option<Option<String>> {
    match decode(field)?.as_str() {
        "/dev/null" => Some(None),
        name => without_prefix(name).map(Some),
    }
}

/// The one name that a `diff --git` line gives twice. Being the same name is
/// what tells the space between the two from the spaces in them.
pub(super) fn repeated(names: &str) -> Option<String> {
    let (old, new) = names.split_at_checked(names.len() / 2)?;
    let (old, new) = (side(old)??, side(new.strip_prefix(' ')?)??);
    (old == new).then_some(old)
}
