//! Runs and time to the first failure: racelaw's default, beside each of shuttle's schedulers.
//!
//! Invariant: each file of programs is compiled twice, and only the imports below differ.
//! A program's bug shows as a deadlock, or as a panic whose text has `bug:` in it.

#![allow(clippy::duplicate_mod)]

mod hunt;
mod tables;

#[path = "."]
mod on_racelaw {
    use bench::programs::on_racelaw::{crew::together, sync};

    pub mod classic;
    pub mod haystacks;
    pub mod held_out;
    pub mod held_out_systems;
    pub mod protocols;
    pub mod structures;
    pub mod waiting;
}

#[path = "."]
mod on_shuttle {
    use bench::programs::on_shuttle::{crew::together, sync};

    pub mod classic;
    pub mod haystacks;
    pub mod held_out;
    pub mod held_out_systems;
    pub mod protocols;
    pub mod structures;
    pub mod waiting;
}

macro_rules! tuning_set {
    ($on:ident) => {
        [
            $on::classic::ALL,
            $on::structures::ALL,
            $on::waiting::ALL,
            $on::haystacks::ALL,
            $on::protocols::ALL,
        ]
        .concat()
    };
}

macro_rules! held_out_set {
    ($on:ident) => {
        [$on::held_out::ALL, $on::held_out_systems::ALL].concat()
    };
}

fn main() {
    hunt::silence_shuttle();
    tables::compare(
        "The tuning set",
        &tuning_set!(on_racelaw),
        &tuning_set!(on_shuttle),
    );
    tables::compare(
        "The held-out set",
        &held_out_set!(on_racelaw),
        &held_out_set!(on_shuttle),
    );
}
