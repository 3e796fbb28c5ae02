//! The `rand` crate, with a thread generator that follows the seed of a simulation.
//!
//! Each sampled schedule draws other numbers, and a token replays them. A proof covers
//! every order for one draw only; use [`choose`](crate::choose) for values that it must cover.

use std::convert::Infallible;

use ::rand::distr::uniform::{SampleRange, SampleUniform};
use ::rand::distr::{Distribution, StandardUniform};
pub use ::rand::*;
use racelaw_engine::ops;
use racelaw_seams::Entropy;

/// The generator of [`rng`]. Outside a simulation it is `rand`'s thread generator.
#[derive(Clone, Copy, Debug, Default)]
pub struct ThreadRng(());

/// `rand`'s generators, with this module's [`ThreadRng`].
pub mod rngs {
    pub use ::rand::rngs::*;

    pub use super::ThreadRng;
}

/// `rand`'s prelude, with this module's [`ThreadRng`].
pub mod prelude {
    pub use ::rand::prelude::*;

    pub use super::ThreadRng;
}

impl TryRng for ThreadRng {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.next_u64() as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(ops::entropy().unwrap_or_else(::rand::random))
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        if ops::is_simulated() {
            crate::Sim::fill(bytes);
        } else {
            ::rand::rng().fill_bytes(bytes);
        }
        Ok(())
    }
}

/// True outside a simulation, and needed so that code which asks for it compiles inside one.
impl TryCryptoRng for ThreadRng {}

/// The running task's generator.
pub fn rng() -> ThreadRng {
    ThreadRng(())
}

/// A generator of another type, seeded from [`rng`].
pub fn make_rng<R: SeedableRng>() -> R {
    R::from_rng(&mut rng())
}

/// A value from the standard distribution.
pub fn random<T>() -> T
where
    StandardUniform: Distribution<T>,
{
    rng().random()
}

/// Values from the standard distribution, without end.
pub fn random_iter<T>() -> distr::Iter<StandardUniform, ThreadRng, T>
where
    StandardUniform: Distribution<T>,
{
    rng().random_iter()
}

/// A value in `range`.
#[track_caller]
pub fn random_range<T: SampleUniform, R: SampleRange<T>>(range: R) -> T {
    rng().random_range(range)
}

/// True with this probability.
#[track_caller]
pub fn random_bool(probability: f64) -> bool {
    rng().random_bool(probability)
}

/// True `numerator` times in `denominator`.
#[track_caller]
pub fn random_ratio(numerator: u32, denominator: u32) -> bool {
    rng().random_ratio(numerator, denominator)
}

/// Overwrites a slice with random values.
pub fn fill<T: Fill>(values: &mut [T]) {
    rng().fill(values);
}
