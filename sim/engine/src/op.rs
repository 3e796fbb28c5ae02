//! Operations: what a task is about to do, and which operations conflict.
//!
//! Invariant: an operation touches at most one object, and two operations that
//! do not conflict give the same results in either order. Every proof rests on
//! the table below.

use std::panic::Location;

/// A place in the user's source.
pub type Site = &'static Location<'static>;

/// Names a site by its position, since its address differs between builds.
#[inline(always)]
pub(crate) fn position(site: Site) -> u64 {
    u64::from(site.line()) << 32 | u64::from(site.column()) << 12 | site.file().len() as u64 & 0xfff
}

/// A task, numbered in the order of its schedule's spawns. The body is task 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaskId(pub(crate) u32);

impl TaskId {
    pub(crate) const MAIN: Self = Self(0);

    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A lock, atomic, channel or the like, numbered in the order of first use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ObjectId(pub u32);

impl ObjectId {
    /// The object of operations that have none.
    pub const NONE: Self = Self(0);
    /// Stands for all the state that the engine cannot see.
    pub const UNSEEN: Self = Self(1);

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// How an operation uses its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    /// Observes it.
    Read,
    /// Observes and changes it.
    Write,
    /// Changes a count, in a way that commutes with others of its kind.
    Count,
    /// Adds to the end of a queue, whatever the counts are.
    Append,
    /// Commutes with everything, once it is able to run.
    Local,
}

impl Access {
    /// The accesses that this one conflicts with, one bit each.
    #[inline(always)]
    pub const fn rivals(self) -> u8 {
        match self {
            Self::Read => 0b1110,
            Self::Write => 0b1111,
            Self::Count => 0b0011,
            Self::Append => 0b1011,
            Self::Local => 0,
        }
    }

    /// Adds up the entries, one for each kind of access, of the kinds that this conflicts with.
    #[inline(always)]
    pub const fn sum_of_rivals(self, sums: &[u64; 4]) -> u64 {
        let [read, write, count, append] = *sums;
        let rivals = self.rivals() as u64;
        (read & (rivals & 1).wrapping_neg())
            .wrapping_add(write & (rivals >> 1 & 1).wrapping_neg())
            .wrapping_add(count & (rivals >> 2 & 1).wrapping_neg())
            .wrapping_add(append & (rivals >> 3 & 1).wrapping_neg())
    }

    #[inline(always)]
    pub const fn conflicts(self, other: Self) -> bool {
        self.rivals() >> other as u8 & 1 == 1
    }
}

/// The bits of an object's state that keep an operation waiting.
pub(crate) mod guard {
    /// Never waits.
    pub const NONE: u32 = 0;
    /// Waits while a writer holds the lock.
    pub const WRITER: u32 = 1;
    /// Waits while anyone holds the lock, or until the task is unparked.
    pub const ANY: u32 = !1;
}

/// The state of a lock that a writer holds.
pub(crate) const HELD: u32 = 3;
/// What each reader adds to a lock's state.
pub(crate) const READER: u32 = 2;
/// The state of a task's token while nobody has unparked it.
pub(crate) const NO_TOKEN: u32 = 2;

/// What a step that is not glue uses up of a burst. Glue uses 1.
pub(crate) const FULL_STEP: u32 = 8;

struct Traits {
    guard: u32,
    weight: u16,
    access: Access,
    glue: bool,
}

impl Traits {
    const fn new(kind: OpKind, access: Access, guard: u32, glue: bool) -> Self {
        // No burst covers a choice, which is always the scheduler's to make.
        let weight = if kind.has_ways() {
            u16::MAX
        } else if glue {
            1
        } else {
            FULL_STEP as u16
        };
        Self {
            guard,
            weight,
            access,
            glue,
        }
    }
}

macro_rules! kinds {
    ($($kind:ident: $access:ident, $guard:ident, $glue:literal, $verb:literal;)*) => {
        /// What an operation does. Tokens store these numbers, so new kinds go last.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum OpKind {
            $(#[doc = $verb] $kind,)*
        }

        impl OpKind {
            pub(crate) const ALL: &[Self] = &[$(Self::$kind),*];

            /// A table, since the kind is seldom known when a step's code is compiled.
            const TRAITS: &[Traits] = &[$(Traits::new(Self::$kind, Access::$access, guard::$guard, $glue)),*];

            pub(crate) const fn verb(self) -> &'static str {
                match self { $(Self::$kind => $verb,)* }
            }
        }
    };
}

kinds! {
    Start:        Local,  NONE,   false, "starts";
    Spawn:        Local,  NONE,   true,  "spawns";
    Exit:         Write,  NONE,   true,  "ends";
    Join:         Local,  NONE,   true,  "joins";
    IsFinished:   Read,   NONE,   false, "checks on";
    Yield:        Write,  NONE,   false, "yields";
    Sleep:        Local,  NONE,   false, "wakes from a sleep";
    Park:         Write,  ANY,    false, "is woken";
    Unpark:       Write,  NONE,   true,  "wakes";
    Poll:         Write,  NONE,   true,  "is polled";
    Lock:         Write,  ANY,    false, "locks";
    TryLock:      Write,  NONE,   false, "tries to lock";
    Unlock:       Write,  NONE,   true,  "unlocks";
    ReadLock:     Count,  WRITER, false, "read-locks";
    TryReadLock:  Count,  NONE,   false, "tries to read-lock";
    ReadUnlock:   Count,  NONE,   true,  "read-unlocks";
    Load:         Read,   NONE,   false, "reads";
    Store:        Write,  NONE,   false, "writes";
    Update:       Write,  NONE,   false, "updates";
    Enlist:       Write,  NONE,   false, "waits on";
    Resume:       Local,  NONE,   false, "wakes on";
    TimeOut:      Write,  NONE,   false, "stops waiting on";
    NotifyOne:    Write,  NONE,   false, "notifies one waiter on";
    NotifyAll:    Write,  NONE,   false, "notifies all waiters on";
    Send:         Append, NONE,   false, "sends on";
    TrySend:      Write,  NONE,   false, "tries to send on";
    Sent:         Local,  NONE,   true,  "finishes sending on";
    Listen:       Count,  NONE,   false, "listens on";
    Receive:      Local,  NONE,   true,  "receives from";
    Take:         Count,  NONE,   true,  "frees a place in";
    TryReceive:   Read,   NONE,   false, "tries to receive from";
    DropSender:   Count,  NONE,   true,  "drops a sender of";
    DropReceiver: Write,  NONE,   false, "drops the receiver of";
    Choose:       Local,  NONE,   true,  "chooses";
    Fault:        Local,  NONE,   true,  "meets the fault";
    Stall:        Local,  NONE,   true,  "stalls";
    Complete:     Write,  NONE,   true,  "completes";
    Release:      Write,  NONE,   false, "drops a handle of";
    Call:         Read,   NONE,   false, "begins a call in";
    Return:       Count,  NONE,   false, "ends a call in";
    Share:        Count,  NONE,   true,  "clones a handle of";
    Unshare:      Count,  NONE,   false, "drops a handle of";
    Disown:       Append, NONE,   false, "drops a handle of";
    Use:          Append, NONE,   false, "uses";
    GiveBack:     Append, NONE,   false, "releases";
    Withdraw:     Append, NONE,   false, "stops waiting on";
    Adopt:        Count,  NONE,   true,  "adds a task to";
    Open:         Write,  NONE,   true,  "starts";
    Shut:         Write,  NONE,   false, "shuts down";
    Abort:        Write,  NONE,   false, "aborts";
    Unstall:      Local,  NONE,   false, "goes on after its stall";
    Finish:       Write,  NONE,   false, "returns, and has thread-locals still to drop";
}

impl OpKind {
    /// Whether a task that is about to do this has offered to let others run.
    #[inline(always)]
    pub(crate) const fn is_voluntary(self) -> bool {
        matches!(self, Self::Yield | Self::Park)
    }

    #[inline(always)]
    pub(crate) const fn access(self) -> Access {
        Self::TRAITS[self as usize].access
    }

    #[inline(always)]
    pub(crate) const fn guard(self) -> u32 {
        Self::TRAITS[self as usize].guard
    }

    /// Whether a switch just before this seldom shows anything new.
    #[inline(always)]
    pub(crate) const fn is_glue(self) -> bool {
        Self::TRAITS[self as usize].glue
    }

    /// What this uses up of a burst.
    #[inline(always)]
    pub(crate) const fn weight(self) -> u32 {
        Self::TRAITS[self as usize].weight as u32
    }

    /// Whether this may go several ways.
    #[inline(always)]
    pub(crate) const fn has_ways(self) -> bool {
        matches!(
            self,
            Self::NotifyOne | Self::Choose | Self::Fault | Self::Stall
        )
    }

    /// Whether this gives something back, or may come just before that. It completes even when
    /// its schedule has been abandoned, since other tasks need it in order to unwind.
    pub(crate) const fn is_cleanup(self) -> bool {
        use OpKind::*;
        matches!(
            self,
            Spawn
                | Exit
                | Unlock
                | ReadUnlock
                | DropSender
                | DropReceiver
                | Release
                | Unpark
                | Abort
                | Unshare
                | Disown
                | GiveBack
                | Withdraw
                | Stall
                | Unstall
                | Finish
        )
    }

    /// Whether a task may stall just before this.
    pub(crate) const fn may_stall(self) -> bool {
        !matches!(self.access(), Access::Local) && !matches!(self, Self::Park)
    }
}

/// One operation of one task.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Op {
    pub kind: OpKind,
    pub object: ObjectId,
    pub site: Site,
}

impl Op {
    #[inline(always)]
    pub const fn new(kind: OpKind, object: ObjectId, site: Site) -> Self {
        Self { kind, object, site }
    }

    #[inline(always)]
    pub fn conflicts(&self, other: &Self) -> bool {
        self.object == other.object && self.kind.access().conflicts(other.kind.access())
    }

    /// Whether the two are the same operation at the same place in the source.
    #[inline]
    pub fn repeats(&self, other: &Self) -> bool {
        self.kind == other.kind
            && self.object == other.object
            && (std::ptr::eq(self.site, other.site) || self.site == other.site)
    }
}

/// One decision of a schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Move {
    /// This task takes a step.
    Task(TaskId),
    /// The step just taken goes this way.
    Value(u32),
    /// The clock moves.
    Advance,
}

impl Move {
    #[inline(always)]
    pub fn encode(self) -> u32 {
        match self {
            Self::Task(task) => 2 * task.0 + 1,
            Self::Value(value) => 2 * value + 2,
            Self::Advance => 0,
        }
    }

    pub fn decode(code: u32) -> Self {
        match code {
            0 => Self::Advance,
            _ if code % 2 == 1 => Self::Task(TaskId(code / 2)),
            _ => Self::Value(code / 2 - 1),
        }
    }
}
