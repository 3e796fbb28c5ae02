//! Objects: the per-schedule state behind each primitive.
//!
//! Invariant: a primitive holds only a serial number, written once. All that a
//! schedule changes lives here, so a `static` starts fresh in each schedule and
//! several jobs can use it at once.

use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::World;
use super::ready::NO_LIST;
use crate::op::{ObjectId, Site, TaskId};

const SERIALS_IN_A_BLOCK: u64 = 1 << 34;

pub(super) fn fresh_serials() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(SERIALS_IN_A_BLOCK);
    NEXT.fetch_add(SERIALS_IN_A_BLOCK, Relaxed)
}

/// What an object is called in a trace when it has no name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Noun {
    /// A `Mutex` or an `RwLock`.
    Lock,
    /// The queue in front of an `RwLock`, which a writer holds from when it begins to wait.
    Queue,
    /// An atomic.
    Atomic,
    /// A `Condvar`.
    Condvar,
    /// A `Barrier`.
    Barrier,
    /// A channel.
    Channel,
    /// Any other primitive.
    Object,
    /// The end or the wake-up token of a task.
    Task(TaskId),
}

/// Tells one primitive from another, wherever it is moved.
#[derive(Debug)]
pub struct Identity {
    serial: AtomicU64,
    origin: Site,
    name: &'static str,
}

impl Identity {
    /// An identity whose origin is the caller. An empty name means none.
    #[track_caller]
    pub const fn new(name: &'static str) -> Self {
        Self {
            serial: AtomicU64::new(0),
            origin: Location::caller(),
            name,
        }
    }

    /// Makes this a new object, whose next use starts from the primitive's own data.
    pub fn renew(&mut self) {
        *self.serial.get_mut() = 0;
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Object {
    /// What guards test; see [`crate::op::guard`].
    pub state: u32,
    /// The queues of the two guards, and the list of waiters.
    pub(super) lists: [u32; 3],
    /// An atomic's value, a lock's version or a task's last step.
    pub value: u64,
    /// For each kind of access, the sum of the histories of those made so far.
    pub hashes: [u64; 4],
    pub origin: Site,
    pub name: &'static str,
    pub noun: Noun,
    pub poisoned: bool,
    /// Whether the primitive was in use before this schedule began.
    pub outlived: bool,
    /// Whether it was used with an ordering weaker than `SeqCst`.
    pub weak: bool,
}

impl World {
    pub(super) fn reset_objects(&mut self) {
        self.first_serial += self.objects.len() as u64;
        if self.first_serial % SERIALS_IN_A_BLOCK >= SERIALS_IN_A_BLOCK / 2 {
            self.first_serial = fresh_serials();
        }
        self.objects.clear();
        self.visitors.clear();
        for _ in [ObjectId::NONE, ObjectId::UNSEEN] {
            self.add_object(Noun::Object, Location::caller(), 0);
        }
    }

    #[inline(always)]
    pub fn add_object(&mut self, noun: Noun, origin: Site, value: u64) -> ObjectId {
        let id = ObjectId(self.objects.len() as u32);
        self.objects.push(Object {
            state: 0,
            lists: [NO_LIST; 3],
            value,
            hashes: [0; 4],
            origin,
            name: "",
            noun,
            poisoned: false,
            outlived: false,
            weak: false,
        });
        id
    }

    /// The object that has this serial number, if it was made in this schedule.
    #[inline(always)]
    pub fn by_serial(&self, serial: u64) -> Option<ObjectId> {
        let index = serial.wrapping_sub(self.first_serial);
        (index < self.objects.len() as u64).then_some(ObjectId(index as u32))
    }

    /// The object of a primitive, if this schedule has used it.
    #[inline(always)]
    pub fn find(&self, identity: &Identity) -> Option<ObjectId> {
        let serial = identity.serial.load(Relaxed);
        self.by_serial(serial)
            .or_else(|| self.visitors.get(&serial).copied())
    }

    /// The object of a primitive, which starts with `value` if it is new.
    #[inline(always)]
    pub fn resolve(&mut self, identity: &Identity, noun: Noun, value: u64) -> ObjectId {
        match self.by_serial(identity.serial.load(Relaxed)) {
            Some(id) => id,
            None => self.admit(identity, noun, value),
        }
    }

    #[inline(never)]
    fn admit(&mut self, identity: &Identity, noun: Noun, value: u64) -> ObjectId {
        let serial = self.first_serial + self.objects.len() as u64;
        let earlier = match identity.serial.load(Relaxed) {
            0 => identity
                .serial
                .compare_exchange(0, serial, Relaxed, Relaxed)
                .err(),
            earlier => Some(earlier),
        };
        if let Some(&id) = earlier.and_then(|serial| self.visitors.get(&serial)) {
            return id;
        }
        let id = self.add_object(noun, identity.origin, value);
        self[id].name = identity.name;
        if let Some(serial) = earlier {
            self[id].outlived = true;
            self.visitors.insert(serial, id);
        }
        id
    }
}
