//! Signs of life during slow work: a spinner on a terminal, and plain lines elsewhere.
//!
//! Invariant: quick work prints nothing.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

const FRAME: Duration = Duration::from_millis(150);
const BETWEEN_LINES: Duration = Duration::from_secs(10);

/// Does `work`, saying meanwhile that `label` is going on.
pub fn during<T>(label: &str, work: impl FnOnce() -> T) -> T {
    let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})")
        .expect("the template is well formed");
    let spinner = ProgressBar::new_spinner()
        .with_style(style)
        .with_message(label.to_owned());
    let pause = if spinner.is_hidden() {
        BETWEEN_LINES
    } else {
        FRAME
    };
    thread::scope(|scope| {
        let (_working, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            while finished.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                match spinner.is_hidden() {
                    true => eprintln!("{label} ({})", HumanDuration(spinner.elapsed())),
                    false => spinner.tick(),
                }
            }
            spinner.finish_and_clear();
        });
        work()
    })
}
