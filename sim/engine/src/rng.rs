//! The engine's random numbers.
//!
//! Invariant: the streams are fixed for good, on every platform, because a seed
//! that a user stored must repeat its search.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

/// Combines two numbers into one whose every bit depends on both.
#[inline(always)]
pub(crate) fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x9e37_79b9_7f4a_7c15) * u128::from(b ^ 0xd6e8_feb8_6659_fd93);
    (product >> 64) as u64 ^ product as u64
}

/// A map whose keys came from [`mix`], and need no more hashing. Nothing may depend on its order.
pub(crate) type ByHash<T> = HashMap<u64, T, BuildHasherDefault<Unmixed>>;

#[derive(Default)]
pub(crate) struct Unmixed(u64);

impl Hasher for Unmixed {
    fn write(&mut self, _: &[u8]) {
        unreachable!("every key is a u64");
    }

    fn write_u64(&mut self, key: u64) {
        self.0 = key;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// A small, quick generator.
#[derive(Clone, Debug)]
pub(crate) struct Rng(u64);

impl Rng {
    pub fn new(seed: u64, stream: u64) -> Self {
        Self(mix(mix(seed, 1), mix(stream, 2)))
    }

    #[inline(always)]
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0xa076_1d64_78bd_642f);
        mix(self.0, self.0)
    }

    /// A number below `bound`, or 0 if `bound` is 0.
    #[inline(always)]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.next()) * bound as u128) >> 64) as usize
    }

    /// The wait for an event that happens once in 2³² on average, to within a few percent.
    /// It takes no floating-point logarithm, since those differ between platforms.
    #[inline(always)]
    pub fn wait(&mut self) -> u64 {
        let draw = self.next() | 1;
        let halvings = draw.leading_zeros();
        let fraction = (!draw << halvings) >> 31;
        (u64::from(halvings) << 32 | fraction) * 2 / 3
    }

    #[inline(always)]
    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }
}
