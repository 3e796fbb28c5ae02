//! The laws of this crate. Each is a sentence, and a function that tries to break it.

use std::sync::Arc;

use racelaw::sync::Mutex;
use racelaw::{expect_eq, law, thread};

/// Two deposits made at once both land.
#[law(L1)]
fn deposits_add_up() {
    let balance = Arc::new(Mutex::new(0));
    let other = thread::spawn({
        let balance = balance.clone();
        move || deposit(&balance, 5)
    });
    deposit(&balance, 7);
    other.join().unwrap();
    expect_eq!(*balance.lock().unwrap(), 12, "the balance");
}

fn deposit(balance: &Mutex<u32>, amount: u32) {
    // To see a failure, read the balance in one statement and write it in the next.
    *balance.lock().unwrap() += amount;
}

racelaw::main!();
