//! How a generated input is made again.
//!
//! Invariant: the same strategy gives the same input for a recipe, and any other
//! input is noticed, by a checksum of its `Debug` text.

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

/// The most inputs that shrinking tries.
pub(super) const MAX_SHRINKS: usize = 400;

const FORMAT: u8 = 1;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Recipe {
    pub seed: u64,
    pub case: u16,
    /// If not 0, the schedule begins with a choice among this many cases.
    pub drawn_among: u16,
    /// The moves made on the value's tree: `true` to simplify, `false` to complicate.
    pub moves: Vec<bool>,
    pub checksum: u16,
}

pub(super) fn checksum(input: &impl std::fmt::Debug) -> u16 {
    let text = format!("{input:?}");
    text.bytes().fold(0, |sum: u16, byte| {
        sum.wrapping_mul(31).wrapping_add(byte.into())
    })
}

pub(super) fn step(tree: &mut impl ValueTree, simplify: bool) -> bool {
    if simplify {
        tree.simplify()
    } else {
        tree.complicate()
    }
}

impl Recipe {
    /// The tree whose current value is the input.
    pub fn grow<S: Strategy>(&self, inputs: &S) -> Result<S::Tree, String> {
        let mut seed = [0; 32];
        seed[..8].copy_from_slice(&self.seed.to_le_bytes());
        seed[8..10].copy_from_slice(&self.case.to_le_bytes());
        let config = Config {
            failure_persistence: None,
            ..Config::default()
        };
        let mut runner =
            TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::ChaCha, &seed));
        let mut tree = inputs
            .new_tree(&mut runner)
            .map_err(|why| format!("the strategy gives no input: {why}"))?;
        for &simplify in &self.moves {
            if !step(&mut tree, simplify) {
                break;
            }
        }
        Ok(tree)
    }

    /// The format and the seed's length, the seed, three numbers, and the moves as bits before a final 1.
    pub fn to_bytes(&self) -> Vec<u8> {
        let length = 8 - self.seed.leading_zeros() as usize / 8;
        let mut bytes = vec![FORMAT << 4 | length as u8];
        bytes.extend(&self.seed.to_le_bytes()[..length]);
        bytes.extend(
            [self.case, self.drawn_among, self.checksum]
                .into_iter()
                .flat_map(u16::to_le_bytes),
        );
        let bits = [&self.moves[..], &[true]].concat();
        bytes.extend(bits.chunks(8).map(|bits| {
            bits.iter()
                .rev()
                .fold(0, |byte, &bit| byte << 1 | u8::from(bit))
        }));
        bytes
    }

    pub fn from_bytes(mut bytes: &[u8]) -> Option<Self> {
        let head = *bytes
            .split_off_first()
            .filter(|head| *head >> 4 == FORMAT)?;
        let (mut seed, length) = ([0; 8], usize::from(head & 15));
        seed.get_mut(..length)?
            .copy_from_slice(bytes.split_off(..length)?);
        let mut number = || Some(u16::from_le_bytes(bytes.split_off(..2)?.try_into().ok()?));
        let (case, drawn_among, checksum) = (number()?, number()?, number()?);
        let mut moves: Vec<bool> = bytes
            .iter()
            .flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1 == 1))
            .collect();
        moves.truncate(
            moves
                .iter()
                .rposition(|&bit| bit)
                .filter(|&end| end <= MAX_SHRINKS)?,
        );
        Some(Self {
            seed: u64::from_le_bytes(seed),
            case,
            drawn_among,
            moves,
            checksum,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recipe_survives_its_bytes_and_a_cut_one_is_refused() {
        for (seed, length) in [(0, 0), (300, 7), (u64::MAX, 8), (1, MAX_SHRINKS)] {
            let moves = (0..length).map(|index| index % 3 == 0).collect();
            let recipe = Recipe {
                seed,
                case: 513,
                drawn_among: 9,
                moves,
                checksum: 77,
            };
            let bytes = recipe.to_bytes();
            assert_eq!(Recipe::from_bytes(&bytes[..5]), None);
            assert_eq!(Recipe::from_bytes(&bytes), Some(recipe));
        }
    }
}
