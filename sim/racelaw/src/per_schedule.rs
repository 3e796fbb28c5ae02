//! Bookkeeping that the tasks of one schedule share, and that no other schedule sees.

use std::cell::RefCell;

use racelaw_engine::ops;

/// Kept in one of std's thread-locals, since a schedule's tasks all run on one thread.
#[derive(Default)]
pub(crate) struct PerSchedule<T>(RefCell<(u64, T)>);

impl<T: Default> PerSchedule<T> {
    /// Lends the running schedule's value to `action`, which must take no step.
    pub fn with<R>(&self, action: impl FnOnce(&mut T) -> R) -> Option<R> {
        let schedule = ops::schedule_number()?;
        let mut kept = self.0.borrow_mut();
        if kept.0 != schedule {
            *kept = (schedule, T::default());
        }
        Some(action(&mut kept.1))
    }
}
