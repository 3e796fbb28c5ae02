//! `task_local!`. tokio's lends its value to the thread for the length of a poll, and a
//! simulation switches tasks in mid-poll, so this one lends it to the task.

use std::cell::RefCell;
use std::pin::Pin;
use std::task::{Context, Poll};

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

/// A future that has the value lent to it for each poll, and while it is dropped.
struct Scoped<T: 'static, F> {
    key: &'static LocalKey<T>,
    value: Option<T>,
    future: Option<Pin<Box<F>>>,
}

impl<T, F> Unpin for Scoped<T, F> {}

impl<T, F: Future> Future for Scoped<T, F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let Self { key, value, future } = self.get_mut();
        key.lend(value, || {
            let running = future.as_mut();
            let running = running.expect("a scope is not polled after it completes");
            let progress = running.as_mut().poll(context);
            if progress.is_ready() {
                *future = None;
            }
            progress
        })
    }
}

impl<T, F> Drop for Scoped<T, F> {
    fn drop(&mut self) {
        let is_free = |lent: &RefCell<_>| lent.try_borrow_mut().is_ok();
        if self.future.is_some() && self.key.0.try_with(is_free) == Ok(true) {
            self.key.lend(&mut self.value, || self.future = None);
        }
    }
}

impl<T: 'static> LocalKey<T> {
    fn lend<R>(&'static self, value: &mut Option<T>, work: impl FnOnce() -> R) -> R {
        let mut loan = Loan(self, value);
        loan.swap();
        work()
    }

    /// Runs `future` with the key set to `value`.
    pub fn scope<F: Future>(&'static self, value: T, future: F) -> impl Future<Output = F::Output> {
        Scoped {
            key: self,
            value: Some(value),
            future: Some(Box::pin(future)),
        }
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
