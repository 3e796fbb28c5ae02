//! `task_local!`. tokio's lends its value to the thread for the length of a poll, and a
//! simulation switches tasks in mid-poll, so this one lends it to the task.

use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::pin;

use crate::thread::{self, AccessError};

/// As [`tokio::task_local!`].
#[doc(hidden)]
#[macro_export]
macro_rules! __task_local {
    ($($(#[$attribute:meta])* $visibility:vis static $name:ident: $T:ty);* $(;)?) => {$(
        $(#[$attribute])*
        $visibility static $name: $crate::tokio::task::LocalKey<$T> = {
            $crate::thread_local!(static __RACELAW_LENT: ::std::cell::RefCell<::std::option::Option<$T>> = ::std::default::Default::default());
            $crate::tokio::task::LocalKey(&__RACELAW_LENT)
        };
    )*};
}

/// As [`tokio::task::LocalKey`].
#[derive(Debug)]
pub struct LocalKey<T: 'static>(#[doc(hidden)] pub &'static thread::LocalKey<RefCell<Option<T>>>);

/// Takes the value back when the work that it was lent to returns or panics.
struct Loan<'a, T: 'static>(&'static LocalKey<T>, &'a mut Option<T>);

impl<T> Loan<'_, T> {
    fn swap(&mut self) {
        self.0
            .0
            .with_borrow_mut(|lent| std::mem::swap(lent, self.1));
    }
}

impl<T> Drop for Loan<'_, T> {
    fn drop(&mut self) {
        self.swap();
    }
}

impl<T: 'static> LocalKey<T> {
    fn lend<R>(&'static self, value: &mut Option<T>, work: impl FnOnce() -> R) -> R {
        let mut loan = Loan(self, value);
        loan.swap();
        work()
    }

    /// Runs `future` with the key set to `value`.
    pub async fn scope<F: Future>(&'static self, value: T, future: F) -> F::Output {
        let (mut value, mut future) = (Some(value), pin!(future));
        poll_fn(|context| self.lend(&mut value, || future.as_mut().poll(context))).await
    }

    /// Runs `work` with the key set to `value`.
    pub fn sync_scope<F: FnOnce() -> R, R>(&'static self, value: T, work: F) -> R {
        self.lend(&mut Some(value), work)
    }

    /// Lends the value to `action`, if the key is set.
    pub fn try_with<F: FnOnce(&T) -> R, R>(&'static self, action: F) -> Result<R, AccessError> {
        let result = self.0.try_with(|lent| lent.borrow().as_ref().map(action));
        result?.ok_or(AccessError)
    }

    /// Lends the value to `action`.
    ///
    /// # Panics
    /// If the key is not set.
    #[track_caller]
    pub fn with<F: FnOnce(&T) -> R, R>(&'static self, action: F) -> R {
        let result = self.try_with(action).ok();
        result.expect("a task-local is read inside a scope that sets it")
    }

    /// A copy of the value. See [`with`](Self::with).
    #[track_caller]
    pub fn get(&'static self) -> T
    where
        T: Clone,
    {
        self.with(T::clone)
    }
}
