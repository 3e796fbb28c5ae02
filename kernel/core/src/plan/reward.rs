//! The reward: weights for passing signals, lowered by caps.
//!
//! Invariant: weights are added in the order that the reward lists them, and
//! the sum is finite. Nothing is rounded, clamped or floored.

use super::State;
use crate::field::{Field, Read};

#[derive(Debug)]
struct Signal {
    name: String,
    contract: Option<String>,
    weight: f64,
}

#[derive(Debug)]
struct Cap {
    signal: String,
    state: State,
    most: f64,
}

#[derive(Debug)]
pub(crate) struct Reward {
    signals: Vec<Signal>,
    caps: Vec<Cap>,
}

impl Reward {
    pub fn read(reward: &Field) -> Read<Self> {
        let listed = reward.at("signals")?;
        let mut signals = Vec::new();
        for (name, signal) in listed.members()? {
            let contract = signal.at("verifier")?.optional(Field::text)?;
            signals.push(Signal {
                name: name.to_owned(),
                contract,
                weight: signal.at("weight")?.number()?,
            });
        }
        if !signals
            .iter()
            .map(|signal| signal.weight.abs())
            .sum::<f64>()
            .is_finite()
        {
            return Err(listed.must_be("weights whose sum is a finite number"));
        }
        let caps = reward.at("caps")?.list_or_empty(|cap| {
            let when = cap.at("when")?;
            let state = when.at("state")?;
            Ok(Cap {
                signal: when.at("signal")?.text()?,
                state: State::named(&state.text()?)
                    .ok_or_else(|| state.must_be("pass, fail, not_applicable or error"))?,
                most: cap.at("reward_max")?.number()?,
            })
        })?;
        Ok(Self { signals, caps })
    }

    pub fn signals(&self) -> impl Iterator<Item = &str> {
        self.signals.iter().map(|signal| signal.name.as_str())
    }

    pub fn capped_signals(&self) -> impl Iterator<Item = &str> {
        self.caps.iter().map(|cap| cap.signal.as_str())
    }

    /// The name of the verifier that the reward asks for.
    pub fn contract(&self, name: &str) -> Option<&str> {
        self.signals
            .iter()
            .find(|signal| signal.name == name)?
            .contract
            .as_deref()
    }

    pub fn total(&self, state_of: impl Fn(&str) -> Option<State>) -> f64 {
        let passing = self
            .signals
            .iter()
            .filter(|signal| state_of(&signal.name) == Some(State::Pass));
        let earned = passing.fold(0.0, |sum, signal| sum + signal.weight);
        let binding = self
            .caps
            .iter()
            .filter(|cap| state_of(&cap.signal) == Some(cap.state));
        binding.fold(
            earned,
            |reward, cap| if cap.most < reward { cap.most } else { reward },
        )
    }
}
