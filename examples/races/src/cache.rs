//! A cache that runs its initialiser twice.
//!
//! Both callers get the right value, so only a count of the work shows the bug.

use racelaw::collections::HashMap;
use racelaw::sync::RwLock;
use racelaw::{Counter, expect_eq, thread};

use crate::Form;

struct Cache {
    entries: RwLock<HashMap<u32, String>>,
    form: Form,
}

impl Cache {
    fn get_or_init(&self, key: u32, init: impl FnOnce() -> String) -> String {
        if let Some(value) = self.entries.read().unwrap().get(&key) {
            return value.clone();
        }
        let mut entries = self.entries.write().unwrap();
        match self.form {
            // Another caller may have filled the entry between the two locks.
            Form::Buggy => entries.entry(key).insert_entry(init()).get().clone(),
            Form::Fixed => entries.entry(key).or_insert_with(init).clone(),
        }
    }
}

/// Two callers that miss at once run the initialiser once.
pub fn law(form: Form) {
    let cache = Cache {
        entries: RwLock::default(),
        form,
    };
    let runs = <Counter>::new("initialiser");
    let load = || {
        runs.enter();
        "seven".to_owned()
    };
    thread::scope(|scope| {
        let other = scope.spawn(|| cache.get_or_init(7, load));
        assert_eq!(cache.get_or_init(7, load), other.join().unwrap());
    });
    expect_eq!(runs.entries(), 1, "runs of the initialiser");
}
