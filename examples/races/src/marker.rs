//! A cancelled task that leaves its marker behind, so that no later refresh ever starts.

use std::time::Duration;

use racelaw::sync::atomic::{AtomicBool, Ordering::SeqCst};
use racelaw::{task, time};

use crate::Form;

struct Token {
    refreshing: AtomicBool,
    form: Form,
}

struct Unmark<'a>(&'a AtomicBool);

impl Drop for Unmark<'_> {
    fn drop(&mut self) {
        self.0.store(false, SeqCst);
    }
}

impl Token {
    async fn refresh(&self) {
        if self.refreshing.swap(true, SeqCst) {
            return;
        }
        let fetch = time::sleep(Duration::from_millis(80));
        match self.form {
            // A future can be dropped at any await, and then the line after it never runs.
            Form::Buggy => {
                fetch.await;
                self.refreshing.store(false, SeqCst);
            }
            Form::Fixed => {
                let _unmark = Unmark(&self.refreshing);
                fetch.await;
            }
        }
    }
}

/// Wherever a refresh is cancelled, it leaves no marker.
pub fn law(form: Form) {
    let token = Token {
        refreshing: AtomicBool::new(false),
        form,
    };
    task::block_on(task::drop_at_any_await(token.refresh()));
    assert!(
        !token.refreshing.load(SeqCst),
        "the refresh is still marked"
    );
}
