//! What a worker shows to the thread that supervises it.
//!
//! Invariant: the choices of the schedule in progress can be read at any time,
//! so a worker that never comes back still leaves its schedule behind.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering::*};
use std::sync::{Arc, Mutex, PoisonError};

use crate::op::Move;

/// Aligned so that the monitors of two jobs never share a cache line.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Monitor {
    /// Goes up when a schedule starts and when it ends, so it is odd during one.
    pub phase: AtomicU64,
    pub entropy: AtomicU32,
    /// The search's own number for the schedule in progress.
    pub label: AtomicU64,
    pub overflowed: AtomicBool,
    length: AtomicUsize,
    cells: Mutex<Arc<[AtomicU32]>>,
}

impl Monitor {
    /// Changes whenever the worker gets anywhere.
    pub fn pulse(&self) -> (u64, usize) {
        (self.phase.load(Relaxed), self.length.load(Relaxed))
    }

    pub fn moves(&self) -> Vec<Move> {
        let length = self.length.load(Acquire);
        let cells = self.cells.lock().unwrap_or_else(PoisonError::into_inner);
        cells[..length]
            .iter()
            .map(|cell| Move::decode(cell.load(Relaxed)))
            .collect()
    }
}

/// The worker's end of the record of choices.
pub(super) struct Tape {
    pub monitor: Arc<Monitor>,
    cells: Arc<[AtomicU32]>,
    length: usize,
}

impl Tape {
    pub fn new(monitor: Arc<Monitor>) -> Self {
        Self {
            monitor,
            cells: Arc::default(),
            length: 0,
        }
    }

    pub fn rewind(&mut self) {
        self.length = 0;
        self.monitor.length.store(0, Release);
    }

    #[inline(always)]
    pub fn push(&mut self, choice: Move) {
        if self.length == self.cells.len() {
            self.grow();
        }
        self.cells[self.length].store(choice.encode(), Relaxed);
        self.length += 1;
        self.monitor.length.store(self.length, Release);
    }

    #[cold]
    fn grow(&mut self) {
        let old = |index| {
            self.cells
                .get(index)
                .map_or(0, |cell: &AtomicU32| cell.load(Relaxed))
        };
        self.cells = (0..(2 * self.length).max(256))
            .map(|index| AtomicU32::new(old(index)))
            .collect();
        *self
            .monitor
            .cells
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = self.cells.clone();
    }
}
