//! Telling the two dialects apart.

use episode_ors::Surface;

/// The path under which [`Surface::V1`] is served. All others are the Standard's.
pub const PREFIX: &str = "/ors/v1";

pub(crate) fn surface_of(path: &[u8]) -> Surface {
    match path.strip_prefix(PREFIX.as_bytes()) {
        Some([] | [b'/' | b'?', ..]) => Surface::V1,
        _ => Surface::Standard,
    }
}
