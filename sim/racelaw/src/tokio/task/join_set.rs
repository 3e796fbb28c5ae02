//! `JoinSet`. tokio's takes only a real runtime's tasks, so this is a stand-in.
//!
//! Invariant: each task reports its number as its future is dropped, so results come in
//! the order in which tasks end.

use std::collections::BTreeMap;
use std::fmt;
use std::future::poll_fn;
use std::panic::resume_unwind;
use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};

use super::{AbortHandle, JoinError, JoinHandle};
use crate::tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

/// As [`tokio::task::JoinSet`].
pub struct JoinSet<T> {
    tasks: BTreeMap<u64, JoinHandle<T>>,
    spawned: u64,
    /// Tasks that have reported, and whose results are on their way.
    ending: Vec<u64>,
    reporter: UnboundedSender<u64>,
    reports: UnboundedReceiver<u64>,
    /// That of the last poll, which `try_join_next` must leave in place.
    waker: Waker,
}

struct Report(UnboundedSender<u64>, u64);

impl Report {
    async fn after<F: Future>(self, future: F) -> F::Output {
        future.await
    }
}

impl Drop for Report {
    fn drop(&mut self) {
        // Nobody listens once the set is gone.
        let _ = self.0.send(self.1);
    }
}

impl<T> JoinSet<T> {
    /// An empty set.
    #[track_caller]
    pub fn new() -> Self {
        let (mut reporter, reports) = unbounded_channel();
        reporter.leave_uncounted();
        Self {
            tasks: BTreeMap::new(),
            spawned: 0,
            ending: Vec::new(),
            reporter,
            reports,
            waker: Waker::noop().clone(),
        }
    }

    /// How many tasks have not been joined.
    pub fn len(&self) -> usize {
        self.tasks.len()
    }

    /// Whether every task has been joined.
    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }

    /// Aborts every task. They stay in the set until they are joined.
    #[track_caller]
    pub fn abort_all(&mut self) {
        for task in self.tasks.values() {
            task.abort();
        }
    }

    /// Forgets every task, and lets it run on.
    pub fn detach_all(&mut self) {
        self.tasks.clear();
        self.ending.clear();
    }
}

impl<T: 'static> JoinSet<T> {
    fn report(&mut self) -> Report {
        self.spawned += 1;
        Report(self.reporter.clone(), self.spawned)
    }

    fn insert(&mut self, task: JoinHandle<T>) -> AbortHandle {
        let handle = task.abort_handle();
        self.tasks.insert(self.spawned, task);
        handle
    }

    /// Starts a task in the set.
    #[track_caller]
    pub fn spawn<F>(&mut self, future: F) -> AbortHandle
    where
        F: Future<Output = T> + Send + 'static,
        T: Send,
    {
        let task = super::spawn(self.report().after(future));
        self.insert(task)
    }

    /// The same for a future that is not `Send`.
    #[track_caller]
    pub fn spawn_local<F: Future<Output = T> + 'static>(&mut self, future: F) -> AbortHandle {
        let task = super::spawn_local(self.report().after(future));
        self.insert(task)
    }

    /// The same for work that may block.
    #[track_caller]
    pub fn spawn_blocking<F>(&mut self, work: F) -> AbortHandle
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send,
    {
        let report = self.report();
        self.insert(super::spawn_blocking(move || {
            let _report = report;
            work()
        }))
    }

    /// Polls for the result of the next task to end.
    pub fn poll_join_next(
        &mut self,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<T, JoinError>>> {
        self.waker.clone_from(context.waker());
        let mut index = 0;
        while !self.is_empty() {
            if index == self.ending.len() {
                self.ending.extend(ready!(self.reports.poll_recv(context)));
            }
            let Some(task) = self.tasks.get_mut(&self.ending[index]) else {
                self.ending.remove(index);
                continue;
            };
            if let Poll::Ready(result) = Pin::new(task).poll(context) {
                self.tasks.remove(&self.ending.remove(index));
                return Poll::Ready(Some(result));
            }
            index += 1;
        }
        Poll::Ready(None)
    }

    /// The result of the next task to end, or `None` if the set is empty.
    pub async fn join_next(&mut self) -> Option<Result<T, JoinError>> {
        poll_fn(|context| self.poll_join_next(context)).await
    }

    /// The result of a task that has ended, if one has.
    pub fn try_join_next(&mut self) -> Option<Result<T, JoinError>> {
        let waker = self.waker.clone();
        let next = std::pin::pin!(tokio::task::unconstrained(self.join_next()));
        match next.poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(result) => result,
            Poll::Pending => None,
        }
    }

    /// Every task's result, in the order in which they end.
    ///
    /// # Panics
    /// If one of them panics or is aborted.
    pub async fn join_all(mut self) -> Vec<T> {
        let mut results = Vec::new();
        while let Some(result) = self.join_next().await {
            match result.map_err(JoinError::try_into_panic) {
                Ok(value) => results.push(value),
                Err(Ok(panic)) => resume_unwind(panic),
                Err(Err(error)) => panic!("{error}"),
            }
        }
        results
    }

    /// Aborts every task, and waits for all to end.
    pub async fn shutdown(&mut self) {
        self.abort_all();
        while self.join_next().await.is_some() {}
    }
}

impl<T> Drop for JoinSet<T> {
    fn drop(&mut self) {
        self.abort_all();
    }
}

impl<T> Default for JoinSet<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Send + 'static, F: Future<Output = T> + Send + 'static> FromIterator<F> for JoinSet<T> {
    #[track_caller]
    fn from_iter<I: IntoIterator<Item = F>>(futures: I) -> Self {
        let mut set = Self::new();
        for future in futures {
            set.spawn(future);
        }
        set
    }
}

impl<T> fmt::Debug for JoinSet<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JoinSet").field("len", &self.len()).finish()
    }
}
