//! The entropy seam.

use crate::Real;

/// A source of unguessable bytes.
pub trait Entropy: Send + Sync + 'static {
    /// Overwrites `bytes` with random ones.
    fn fill(bytes: &mut [u8]);
}

impl Entropy for Real {
    fn fill(bytes: &mut [u8]) {
        getrandom::fill(bytes).expect("the operating system has no entropy to give");
    }
}
