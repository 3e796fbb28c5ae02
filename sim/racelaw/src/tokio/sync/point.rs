//! The choice point in front of a real primitive.
//!
//! Invariant: the primitive is touched only just after a step on its point, with no other
//! step between. That goes for each poll of its futures, and for dropping one that waits.
//! Calls conflict with one another and with looks; cloning a handle conflicts with looks only.

use std::future::poll_fn;
use std::ops::Deref;
use std::panic::Location;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;

use racelaw_engine::ops::{self, Identity, Noun, OpKind, Site};

#[derive(Debug)]
pub(super) struct Point {
    identity: Identity,
    noun: Noun,
}

impl Point {
    #[track_caller]
    pub const fn new(noun: Noun) -> Self {
        Self {
            identity: Identity::new(""),
            noun,
        }
    }

    /// Takes a step, and says whether to describe it.
    #[inline(always)]
    fn step(&self, kind: OpKind, changes: bool, site: Site) -> bool {
        ops::visit(&self.identity, self.noun, kind, changes, site)
    }

    /// Takes a step after which the caller changes the primitive.
    #[inline(always)]
    pub fn change(&self, kind: OpKind, site: Site) {
        self.step(kind, true, site);
    }

    /// Runs the user's code in mid-operation. If that takes steps, the operation goes on after one of its own.
    pub fn after<R>(&self, site: Site, code: impl FnOnce() -> R) -> R {
        let before = ops::last_step();
        let result = code();
        if ops::last_step() != before {
            self.change(OpKind::Disown, site);
        }
        result
    }

    /// Runs an operation that only observes.
    #[inline]
    #[track_caller]
    pub fn look<R>(&self, name: &str, operation: impl FnOnce() -> R) -> R {
        if self.step(OpKind::Load, false, Location::caller()) {
            describe(name, "");
        }
        operation()
    }

    /// Runs an operation that may change the primitive.
    #[inline]
    #[track_caller]
    pub fn call<R>(&self, name: &str, operation: impl FnOnce() -> R) -> R {
        if self.step(OpKind::Use, true, Location::caller()) {
            describe(name, "");
        }
        operation()
    }

    /// Runs an operation that changes nothing if it fails.
    #[inline]
    #[track_caller]
    pub fn attempt<T, E>(
        &self,
        name: &str,
        operation: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let describes = self.step(OpKind::Use, false, Location::caller());
        let result = operation();
        if result.is_ok() {
            ops::change_number(&self.identity, |version| version + 1);
        }
        if describes {
            describe(name, if result.is_ok() { "" } else { " fails" });
        }
        result
    }

    /// Runs one poll.
    #[inline(always)]
    pub fn poll<R>(&self, name: &str, site: Site, poll: impl FnOnce() -> Poll<R>) -> Poll<R> {
        let describes = self.step(OpKind::Use, true, site);
        let result = poll();
        if describes {
            describe(name, if result.is_ready() { "" } else { " waits" });
        }
        result
    }

    /// Wraps a future that touches the primitive only when it is polled, or dropped after a poll.
    #[track_caller]
    pub fn wait<F: Future>(
        &self,
        name: &'static str,
        future: F,
    ) -> impl Future<Output = F::Output> {
        self.wait_at(name, Location::caller(), future)
    }

    /// The same on behalf of the code at `site`.
    pub async fn wait_at<F: Future>(&self, name: &'static str, site: Site, future: F) -> F::Output {
        let mut future = pin!(future);
        // Declared last, so that its step comes just before the future is dropped.
        let mut place = Handle::new(self, None, site);
        poll_fn(|context| {
            let result = self.poll(name, site, || future.as_mut().poll(context));
            place.on_drop = result.is_pending().then_some(OpKind::Withdraw);
            result
        })
        .await
    }
}

#[cold]
fn describe(name: &str, fate: &str) {
    ops::describe_result(|| format!("{name}{fate}"));
}

/// Takes a step when it is dropped. It is declared before the real handle that it guards.
#[derive(Debug)]
pub(super) struct Handle<P: Deref<Target = Point> = Arc<Point>> {
    point: P,
    pub on_drop: Option<OpKind>,
    pub site: Site,
}

impl<P: Deref<Target = Point>> Handle<P> {
    pub fn new(point: P, on_drop: Option<OpKind>, site: Site) -> Self {
        Self {
            point,
            on_drop,
            site,
        }
    }
}

impl Handle {
    /// The first handle of a new channel.
    #[track_caller]
    pub fn channel() -> Self {
        let point = Arc::new(Point::new(Noun::Channel));
        Self::new(point, Some(OpKind::Disown), Location::caller())
    }

    /// Another handle to the same point, made with no step.
    #[track_caller]
    pub fn sibling(&self, on_drop: OpKind) -> Self {
        Self::new(self.point.clone(), Some(on_drop), Location::caller())
    }

    /// The same with a step, for a handle that only raises a count which is not zero.
    #[track_caller]
    pub fn share(&self, on_drop: OpKind) -> Self {
        self.change(OpKind::Share, Location::caller());
        self.sibling(on_drop)
    }
}

impl Clone for Handle {
    #[track_caller]
    fn clone(&self) -> Self {
        match self.on_drop {
            Some(kind) => self.share(kind),
            None => Self::new(self.point.clone(), None, self.site),
        }
    }
}

impl<P: Deref<Target = Point>> Deref for Handle<P> {
    type Target = Point;

    fn deref(&self) -> &Point {
        &self.point
    }
}

impl<P: Deref<Target = Point>> Drop for Handle<P> {
    fn drop(&mut self) {
        if let Some(kind) = self.on_drop {
            self.change(kind, self.site);
        }
    }
}

/// Defines methods that take a step of the kind named and call the real method of the same name.
macro_rules! forward {
    ($($how:ident fn $name:ident($(&$this:ident)? $(mut &$that:ident)? $(, $argument:ident: $Argument:ty)*) -> $Output:ty;)*) => {$(
        #[doc = concat!("As tokio's `", stringify!($name), "`.")]
        #[track_caller]
        pub fn $name($(&$this)? $(&mut $that)? $(, $argument: $Argument)*) -> $Output {
            let this = $($this)? $($that)?;
            forward!(@$how this, $name, this.real.$name($($argument),*))
        }
    )*};
    (@wait $this:ident, $name:ident, $call:expr) => { $this.point.wait(stringify!($name), $call) };
    (@$how:ident $this:ident, $name:ident, $call:expr) => { $this.point.$how(stringify!($name), || $call) };
}

/// Defines handles of a channel: a real one behind a point.
macro_rules! handles {
    ($($Name:ident $(: $Clone:ident)?),*) => {$(
        #[doc = concat!("As tokio's `", stringify!($Name), "`.")]
        pub struct $Name<T> {
            point: super::point::Handle,
            real: Real!($Name<T>),
        }

        impl<T> std::fmt::Debug for $Name<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($Name)).finish_non_exhaustive()
            }
        }

        $(impl<T> $Clone for $Name<T> {
            #[track_caller]
            fn clone(&self) -> Self {
                Self { point: self.point.clone(), real: self.real.clone() }
            }
        })?
    )*};
}

pub(super) use {forward, handles};
