//! Scoped threads.
//!
//! Invariant: `scope` neither returns nor unwinds while one of its threads can still run.

#![allow(unsafe_code)]

use std::collections::{BTreeMap, VecDeque};
use std::marker::PhantomData;
use std::panic::Location;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fmt, io};

use racelaw_engine::ops::{self, Site, TaskRef};

use super::Builder;
use super::handles::{Running, ScopedJoinHandle};

/// Each task of a scope, under the lineage of the task that spawned it.
type Children = BTreeMap<Option<u64>, Vec<TaskRef>>;

/// As [`std::thread::Scope`].
pub struct Scope<'scope, 'env: 'scope> {
    /// std's scope, or null in a simulation.
    real: AtomicPtr<()>,
    children: Mutex<Children>,
    lifetimes: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
}

/// Joins a scope's tasks parents first, an order that does not depend on the schedule.
struct Joiner<'a> {
    children: &'a Mutex<Children>,
    line: VecDeque<TaskRef>,
    site: Site,
}

fn locked(children: &Mutex<Children>) -> MutexGuard<'_, Children> {
    children.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Joiner<'_> {
    fn join_all(&mut self) {
        let mut parent = ops::current_task();
        loop {
            let mut children = locked(self.children);
            if !children.is_empty() {
                let born = children.remove(&parent.and_then(ops::task_lineage));
                self.line.extend(born.unwrap_or_default());
            }
            // The threads of an inner scope may have spawned into this one.
            if self.line.is_empty() {
                self.line.extend(children.pop_first().unwrap_or_default().1);
            }
            drop(children);
            // A task leaves the line only once joined, in case this is unwound meanwhile.
            let Some(&next) = self.line.front() else {
                return;
            };
            ops::join_body(next, self.site);
            parent = self.line.pop_front();
        }
    }
}

impl Drop for Joiner<'_> {
    fn drop(&mut self) {
        self.join_all();
    }
}

/// Runs `work` with a scope whose threads may borrow from the caller, and waits for them.
#[track_caller]
pub fn scope<'env, F, T>(work: F) -> T
where
    F: for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> T,
{
    let scope = Scope {
        real: AtomicPtr::default(),
        children: Mutex::default(),
        lifetimes: PhantomData,
    };
    if !ops::is_simulated() {
        return std::thread::scope(|real| {
            scope
                .real
                .store(std::ptr::from_ref(real).cast_mut().cast(), Relaxed);
            work(&scope)
        });
    }
    let mut joiner = Joiner {
        children: &scope.children,
        line: VecDeque::new(),
        site: Location::caller(),
    };
    let result = work(&scope);
    joiner.join_all();
    result
}

impl<'scope> Scope<'scope, '_> {
    /// Starts a thread that ends before the scope does.
    #[track_caller]
    pub fn spawn<F, T>(&'scope self, work: F) -> ScopedJoinHandle<'scope, T>
    where
        F: FnOnce() -> T + Send + 'scope,
        T: Send + 'scope,
    {
        Builder::new()
            .spawn_scoped(self, work)
            .expect("failed to spawn thread")
    }
}

impl Builder {
    /// Starts the thread in a scope.
    #[track_caller]
    pub fn spawn_scoped<'scope, 'env, F, T>(
        self,
        scope: &'scope Scope<'scope, 'env>,
        work: F,
    ) -> io::Result<ScopedJoinHandle<'scope, T>>
    where
        F: FnOnce() -> T + Send + 'scope,
        T: Send + 'scope,
    {
        // SAFETY: a `Scope` is reachable only from `scope`'s closure and the threads that it
        // starts, and std's scope outlasts both.
        let real = unsafe {
            scope
                .real
                .load(Relaxed)
                .cast::<std::thread::Scope<'scope, 'env>>()
                .as_ref()
        };
        if let Some(real) = real {
            return self
                .real()
                .spawn_scoped(real, work)
                .map(ScopedJoinHandle::real);
        }
        // SAFETY: spawning never unwinds, so the task is listed below. The scope's `Joiner`
        // then waits, on every way out, until it has ended or can never run again.
        let detach = |body| unsafe {
            std::mem::transmute::<Box<dyn FnOnce() + 'scope>, Box<dyn FnOnce()>>(body)
        };
        let (thread, task, result) = self.simulate(work, detach);
        let parent = ops::current_task().and_then(ops::task_lineage);
        locked(&scope.children)
            .entry(parent)
            .or_default()
            .push(task);
        let running = Running::Simulated(task, result);
        Ok(ScopedJoinHandle { thread, running })
    }
}

impl fmt::Debug for Scope<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}
