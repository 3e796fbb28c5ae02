//! `Barrier`.

use racelaw_engine::ops::Noun;

use super::BarrierWaitResult;
use super::point::{Point, forward};

/// As [`tokio::sync::Barrier`].
#[derive(Debug)]
pub struct Barrier {
    point: Point,
    real: tokio::sync::Barrier,
}

impl Barrier {
    /// Makes a barrier at which this many tasks meet.
    #[track_caller]
    pub fn new(parties: usize) -> Self {
        Self {
            point: Point::new(Noun::Barrier),
            real: tokio::sync::Barrier::new(parties),
        }
    }

    forward! {
        wait fn wait(&self) -> impl Future<Output = BarrierWaitResult>;
    }
}
