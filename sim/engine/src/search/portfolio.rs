//! Which policy each sample runs under. No one policy wins everywhere, so the default takes turns.

use std::rc::Rc;

use crate::Strategy;
use crate::rng::Rng;
use crate::run::{Ending, Runner};
use crate::schedulers::{Fair, Hold, Pct, Policy, Pos, Profile, Revisit, Uniform, Walk, Witness};
use crate::world::{Conditions, Detail};

#[derive(Clone, Copy)]
enum Turn {
    Hold,
    /// A uniform walk from a step that is seldom reached.
    Revisit,
    Named(Strategy),
}

const UNIFORM: Turn = Turn::Named(Strategy::Uniform);

/// The turns while some window in the middle of a task has yet to be held.
const EARLY_TURNS: [Turn; 3] = [Turn::Hold, Turn::Hold, UNIFORM];

const TURNS: [Turn; 12] = [
    UNIFORM,
    Turn::Hold,
    Turn::Revisit,
    Turn::Named(Strategy::Pos),
    Turn::Hold,
    UNIFORM,
    Turn::Named(Strategy::Random),
    Turn::Hold,
    Turn::Revisit,
    Turn::Named(Strategy::Pct),
    Turn::Hold,
    UNIFORM,
];

/// One sample, about to be run.
pub(super) struct Run<'a> {
    pub runner: &'a mut Runner,
    pub conditions: Conditions,
    pub detail: Detail,
    pub rng: Rng,
}

impl Run<'_> {
    pub fn under(self, policy: impl Policy + 'static, profile: &Profile) -> Ending {
        let dice = profile.dice(self.rng, self.runner.setup.max_steps);
        self.runner
            .run(&mut Fair::new(policy, dice), self.conditions, self.detail)
    }

    fn by_way_of(
        mut self,
        way: Option<Witness>,
        policy: impl Policy + 'static,
        profile: &Profile,
    ) -> Ending {
        let Some(way) = way else {
            return self.under(policy, profile);
        };
        self.conditions.entropy = way.entropy;
        self.under(Revisit::new(way, policy), profile)
    }

    pub fn named(mut self, strategy: Strategy, profile: &Rc<Profile>) -> Ending {
        let rng = &mut self.rng;
        match strategy {
            Strategy::Uniform => {
                let policy = Uniform::new(profile, rng);
                self.under(policy, profile)
            }
            Strategy::Pct => {
                let policy = Pct::new(profile, rng);
                self.under(policy, profile)
            }
            Strategy::Pos => self.under(Pos::new(profile), profile),
            _ => {
                let policy = Walk::new(rng);
                self.under(policy, profile)
            }
        }
    }

    /// Only a sample that is `learning` may change the profile, since only those run in order.
    pub fn portfolio(mut self, profile: &mut Rc<Profile>, number: u64, learning: bool) -> Ending {
        let turns: &[Turn] = if learning && profile.has_fresh_window() {
            &EARLY_TURNS
        } else {
            &TURNS
        };
        let rng = &mut self.rng;
        match turns[((number - 1) % turns.len() as u64) as usize] {
            Turn::Named(strategy) => self.named(strategy, profile),
            Turn::Revisit => {
                let (way, policy) = (profile.rare_way(rng), Uniform::new(profile, rng));
                self.by_way_of(way, policy, profile)
            }
            Turn::Hold => {
                let hold = match learning {
                    true => Hold::next_in_turn(profile, rng),
                    false => Hold::at_random(profile, rng).map(|hold| (hold, None)),
                };
                match hold {
                    Some((hold, way)) => self.by_way_of(way, hold, profile),
                    None => self.named(Strategy::Random, profile),
                }
            }
        }
    }
}
