//! Handles that join threads, real or simulated.

use std::fmt;
use std::panic::Location;

use racelaw_engine::ops::{self, TaskRef};

use super::current::{Thread, Which};
use crate::handover::Taker;

pub(super) enum Running<Real, T> {
    Real(Real),
    Simulated(TaskRef, Taker<T>),
}

macro_rules! handle {
    ($Handle:ident $(, $scope:lifetime)?) => {
        #[doc = concat!("As [`std::thread::", stringify!($Handle), "`].")]
        pub struct $Handle<$($scope,)? T> {
            pub(super) thread: Thread,
            pub(super) running: Running<std::thread::$Handle<$($scope,)? T>, T>,
        }

        impl<$($scope,)? T> $Handle<$($scope,)? T> {
            pub(super) fn real(real: std::thread::$Handle<$($scope,)? T>) -> Self {
                Self { thread: Thread(Which::Real(real.thread().clone())), running: Running::Real(real) }
            }

            /// The thread.
            pub fn thread(&self) -> &Thread {
                &self.thread
            }

            /// Waits for the thread's result.
            #[track_caller]
            pub fn join(self) -> std::thread::Result<T> {
                match self.running {
                    Running::Real(real) => real.join(),
                    Running::Simulated(task, result) => {
                        ops::join(task, Location::caller());
                        result.take().ok_or_else(|| Box::new("the thread's schedule ended before it did") as _)
                    }
                }
            }

            /// Whether the thread has ended.
            #[track_caller]
            pub fn is_finished(&self) -> bool {
                match &self.running {
                    Running::Real(real) => real.is_finished(),
                    Running::Simulated(task, _) => ops::is_finished(*task, Location::caller()).unwrap_or(true),
                }
            }
        }

        impl<$($scope,)? T> fmt::Debug for $Handle<$($scope,)? T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($Handle)).finish_non_exhaustive()
            }
        }
    };
}

handle!(JoinHandle);
handle!(ScopedJoinHandle, 'scope);
