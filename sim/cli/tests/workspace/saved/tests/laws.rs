//! One law over code that the variable `CODE` chooses, as an edit would.

use std::sync::Arc;

use racelaw::sync::Mutex;
use racelaw::{expect_eq, law, thread};

/// Two deposits made at once both land.
#[law(S1)]
fn deposits_add_up() {
    let code = std::env::var("CODE").unwrap_or_default();
    if code == "rewritten" {
        return thread::yield_now();
    }
    if code == "stuck" {
        std::thread::sleep(std::time::Duration::from_secs(3600));
    }
    let fixed = code == "fixed";
    let balance = Arc::new(Mutex::new(0));
    let other = thread::spawn({
        let balance = balance.clone();
        move || deposit(&balance, fixed)
    });
    deposit(&balance, fixed);
    other.join().unwrap();
    expect_eq!(*balance.lock().unwrap(), 2, "the balance");
}

fn deposit(balance: &Mutex<u32>, fixed: bool) {
    let seen = *balance.lock().unwrap();
    let mut balance = balance.lock().unwrap();
    *balance = if fixed { *balance } else { seen } + 1;
}

racelaw::main!();
