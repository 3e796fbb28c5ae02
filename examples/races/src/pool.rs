//! A pool that loses a wake-up.

use racelaw::sync::{Condvar, Mutex};
use racelaw::thread;

use crate::Form;

struct Pool {
    idle: Mutex<Vec<u32>>,
    returned: Condvar,
    form: Form,
}

impl Pool {
    fn take(&self) -> u32 {
        let mut idle = self.idle.lock().unwrap();
        loop {
            if let Some(connection) = idle.pop() {
                return connection;
            }
            if self.form == Form::Buggy {
                // The lock is let go for a moment, as if to log, and a return can fall in the gap.
                drop(idle);
                idle = self.idle.lock().unwrap();
            }
            idle = self.returned.wait(idle).unwrap();
        }
    }

    fn give_back(&self, connection: u32) {
        self.idle.lock().unwrap().push(connection);
        self.returned.notify_one();
    }
}

/// Two users of a pool of one both get their turn.
pub fn law(form: Form) {
    let pool = Pool {
        idle: Mutex::new(vec![1]),
        returned: Condvar::new(),
        form,
    };
    let borrow = || pool.give_back(pool.take());
    thread::scope(|scope| {
        scope.spawn(borrow);
        borrow();
    });
}
