//! Replay tokens: one schedule, as one shell-safe word.
//!
//! A token is `r`, its format's digit, and URL-safe base64 of: a byte of flags; the
//! optional fields that those announce; the number of guided moves; the departures
//! from the default schedule; the number of checked steps; their marks; and three
//! bytes of checksum. Numbers are LEB128.
//!
//! Invariant: no source position enters a token, so it outlives edits that leave
//! the steps as they were.

use std::fmt;
use std::str::FromStr;

use data_encoding::BASE64URL_NOPAD;

use crate::op::{Move, OpKind};
use crate::rng::mix;

use crate::world::{Conditions, Event};

const FORMAT: char = '1';
/// Longer schedules share each mark among several steps.
const MOST_MARKS: u32 = 32;
const CHECKSUM_BYTES: usize = 3;

/// One schedule of one body. It prints as a word that [`str::parse`] reads back.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    pub(crate) conditions: Conditions,
    /// How many moves follow the default schedule and `departures`. Any later ones are a fixed fair walk.
    pub(crate) length: u32,
    pub(crate) departures: Vec<(u32, Move)>,
    /// How many steps `marks` vouch for.
    pub(crate) checked: u32,
    pub(crate) marks: Vec<u8>,
    pub(crate) input: Vec<u8>,
}

/// Why a word is not a token.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TokenError {
    /// It does not start as a token does.
    #[error("this is not a replay token; one starts with `r{FORMAT}`")]
    NotAToken,
    /// A later racelaw wrote it.
    #[error("this token has format {0}, and this racelaw reads format {FORMAT}")]
    UnknownFormat(char),
    /// It was cut short or mistyped.
    #[error("this token is damaged; copy the whole of it again")]
    Damaged,
}

impl Token {
    /// Attaches bytes that say which generated input the schedule belongs to.
    #[must_use]
    pub fn with_input(self, input: impl Into<Vec<u8>>) -> Self {
        Self {
            input: input.into(),
            ..self
        }
    }

    /// The bytes given to [`with_input`](Self::with_input), or none.
    pub fn input(&self) -> &[u8] {
        &self.input
    }

    /// How many steps each mark stands for.
    pub(crate) fn stride(checked: u32) -> usize {
        checked.div_ceil(MOST_MARKS).max(1) as usize
    }

    /// The mark of one step holds its kind in the low six bits.
    pub(crate) fn mark(events: &[Event]) -> u8 {
        events.iter().fold(0u8, |mark, event| {
            let object = if event.op.kind == OpKind::Poll {
                0
            } else {
                event.op.object.0 as u8
            };
            mark.wrapping_mul(37)
                .wrapping_add(event.op.kind as u8 | object << 6)
        })
    }

    fn decode(mut bytes: &[u8]) -> Option<Self> {
        let bytes = &mut bytes;
        let flags = read(bytes).filter(|flags| flags >> 4 == 0)?;
        let mut optional = |bit: u32| {
            if flags >> bit & 1 == 1 {
                read(bytes)
            } else {
                Some(0)
            }
        };
        let conditions = Conditions {
            entropy: optional(0)?,
            faults: optional(1)?,
            stalls: optional(2)?,
        };
        let input_length = optional(3)? as usize;
        let input = bytes.split_off(..input_length)?.to_vec();
        let length = read(bytes)?;
        let (mut departures, mut next) = (Vec::new(), 0u32);
        for _ in 0..read(bytes)? {
            let index = next
                .checked_add(read(bytes)?)
                .filter(|&index| index < length)?;
            departures.push((index, Move::decode(read(bytes)?)));
            next = index + 1;
        }
        let checked = read(bytes)?;
        let whole = bytes.len() == (checked as usize).div_ceil(Self::stride(checked));
        whole.then(|| Self {
            conditions,
            length,
            departures,
            checked,
            marks: bytes.to_vec(),
            input,
        })
    }
}

fn write(bytes: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn read(bytes: &mut &[u8]) -> Option<u32> {
    let length = bytes.iter().take(5).position(|byte| byte & 0x80 == 0)? + 1;
    let digits = bytes.split_off(..length)?.iter().rev();
    u32::try_from(digits.fold(0u64, |number, byte| number << 7 | u64::from(byte & 0x7f))).ok()
}

fn checksum(bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let [a, b, c, ..] = bytes
        .iter()
        .fold(0, |sum, &byte| mix(sum, byte.into()))
        .to_le_bytes();
    [a, b, c]
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Conditions {
            entropy,
            faults,
            stalls,
        } = self.conditions;
        let mut bytes = vec![0];
        for (bit, field) in [entropy, faults, stalls, self.input.len() as u32]
            .into_iter()
            .enumerate()
        {
            if field != 0 {
                bytes[0] |= 1 << bit;
                write(&mut bytes, field);
            }
        }
        bytes.extend(&self.input);
        write(&mut bytes, self.length);
        write(&mut bytes, self.departures.len() as u32);
        let mut next = 0;
        for &(index, departure) in &self.departures {
            write(&mut bytes, index - next);
            write(&mut bytes, departure.encode());
            next = index + 1;
        }
        write(&mut bytes, self.checked);
        bytes.extend(&self.marks);
        bytes.extend(checksum(&bytes));
        write!(f, "r{FORMAT}{}", BASE64URL_NOPAD.encode(&bytes))
    }
}

impl FromStr for Token {
    type Err = TokenError;

    fn from_str(word: &str) -> Result<Self, TokenError> {
        let mut rest = word
            .trim()
            .strip_prefix('r')
            .ok_or(TokenError::NotAToken)?
            .chars();
        match rest.next() {
            Some(FORMAT) => {}
            Some(other @ '2'..='9') => return Err(TokenError::UnknownFormat(other)),
            _ => return Err(TokenError::NotAToken),
        }
        let bytes = BASE64URL_NOPAD.decode(rest.as_str().as_bytes()).ok();
        let sealed = bytes
            .as_deref()
            .and_then(<[u8]>::split_last_chunk::<CHECKSUM_BYTES>);
        let intact = sealed.filter(|(body, sum)| checksum(body) == **sum);
        intact
            .and_then(|(body, _)| Self::decode(body))
            .ok_or(TokenError::Damaged)
    }
}
