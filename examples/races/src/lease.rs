//! A lease that expires during a stall.
//!
//! No check of the clock can help, since the stall may come just after it. The store has to refuse.

use std::time::Duration;

use racelaw::sync::Mutex;
use racelaw::time::Instant;
use racelaw::{expect_eq, thread};

use crate::Form;

const TERM: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
struct Lease {
    number: u32,
    expires: Instant,
}

struct Store {
    latest: Mutex<Option<Lease>>,
    /// The value, which is the number of the lease under which it was written.
    value: Mutex<u32>,
    form: Form,
}

impl Store {
    fn lease(&self) -> Lease {
        loop {
            let mut latest = self.latest.lock().unwrap();
            let (number, expires) = match *latest {
                Some(held) => (held.number, held.expires),
                None => (0, Instant::now()),
            };
            if expires <= Instant::now() {
                return *latest.insert(Lease {
                    number: number + 1,
                    expires: Instant::now() + TERM,
                });
            }
            drop(latest);
            thread::sleep(expires - Instant::now());
        }
    }

    fn write(&self, lease: Lease) {
        if Instant::now() < lease.expires {
            let mut value = self.value.lock().unwrap();
            if self.form == Form::Buggy || lease.number > *value {
                *value = lease.number;
            }
        }
    }
}

/// A holder whose lease has passed on never overwrites the next holder's value.
pub fn law(form: Form) {
    let store = Store {
        latest: Mutex::new(None),
        value: Mutex::new(0),
        form,
    };
    let work = || store.write(store.lease());
    thread::scope(|scope| {
        scope.spawn(work);
        work();
    });
    expect_eq!(
        store.value.into_inner().unwrap(),
        2,
        "the value of the latest holder"
    );
}
