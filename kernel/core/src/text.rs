//! The rules for text, paths and names that every format shares.

use std::borrow::Cow;

/// The longest path that a subject or a patch may hold, in bytes.
const MAX_PATH_BYTES: usize = 1024;
/// The longest name that common filesystems hold, in bytes.
const MAX_NAME_BYTES: usize = 255;

/// Replaces CRLF, then any other CR, by LF.
pub(crate) fn normalize_newlines(text: &str) -> Cow<'_, str> {
    match text.contains('\r') {
        true => text.replace("\r\n", "\n").replace('\r', "\n").into(),
        false => text.into(),
    }
}

/// Whether `text` holds only white space and the four ASCII separators.
pub fn is_blank(text: &str) -> bool {
    text.chars()
        .all(|c| c.is_whitespace() || ('\u{1c}'..='\u{1f}').contains(&c))
}

/// The start of `text`, for a message.
pub(crate) fn excerpt(text: &str) -> String {
    let mut letters = text.chars();
    let start: String = letters.by_ref().take(120).collect();
    start + letters.next().map_or("", |_| "…")
}

/// The plain form of a relative path, unless it could leave its root or a disk
/// could not hold it.
pub fn safe_path(path: &str) -> Option<String> {
    let names: Vec<&str> = path
        .split(['/', '\\'])
        .filter(|name| !matches!(*name, "" | "."))
        .collect();
    let plain = names.join("/");
    let has_drive = |path: &str| path.chars().nth(1) == Some(':');
    let refused = plain.is_empty()
        || path.starts_with(['/', '\\'])
        || has_drive(path)
        || has_drive(&plain)
        || plain.len() > MAX_PATH_BYTES
        || plain.contains('\0')
        || names
            .iter()
            .any(|name| *name == ".." || name.len() > MAX_NAME_BYTES);
    (!refused).then_some(plain)
}

/// Whether `path` is safe, and is already in its plain form.
pub(crate) fn is_plain_path(path: &str) -> bool {
    safe_path(path).is_some_and(|plain| plain == path)
}

/// The folders above `path`, outermost first.
pub(crate) fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at])
}

/// Whether `name` is wholly `[a-z][a-z0-9_]{0,63}`.
pub fn is_signal_id(name: &str) -> bool {
    name.len() <= 64
        && name.starts_with(|first: char| first.is_ascii_lowercase())
        && name
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
}

/// Lower-case hex digits.
pub use const_hex::encode as hex;
