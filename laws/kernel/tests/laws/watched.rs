//! The real seams, with a record of what the kernel asked of them.
//!
//! The records are static, which is sound because each part of a law has a process of its own.

use std::sync::Mutex;

use episode_kernel::text::hex;
use racelaw::seams::{Entropy, Locks, Real, RealLock, RealMonitor};

/// The name of each lock that was made.
pub static LOCKS: Mutex<Vec<&str>> = Mutex::new(Vec::new());
/// Each draw of entropy, in hex.
pub static DRAWS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub struct Watched;

impl Locks for Watched {
    type Lock<T: Send> = RealLock<T>;
    type Monitor<T: Send> = RealMonitor<T>;

    fn lock<T: Send>(name: &'static str, value: T) -> RealLock<T> {
        LOCKS.lock().unwrap().push(name);
        Real::lock(name, value)
    }

    fn monitor<T: Send>(name: &'static str, value: T) -> RealMonitor<T> {
        LOCKS.lock().unwrap().push(name);
        Real::monitor(name, value)
    }
}

impl Entropy for Watched {
    fn fill(bytes: &mut [u8]) {
        Real::fill(bytes);
        DRAWS.lock().unwrap().push(hex(bytes));
    }
}
