//! Everything that reaches the user's terminal or log.
//!
//! Invariant: results go to standard output and are the same on a terminal as in
//! a log, but for colour. Progress goes to standard error, and leaves no trace on
//! a terminal.

use std::env;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use racelaw_protocol::Verdict;

/// How long a log stays silent before it is told what is going on.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

pub struct Console {
    progress: Mutex<Progress>,
    /// The log is read by GitHub Actions, which obeys some lines as commands.
    pub on_github: bool,
}

struct Progress {
    bar: Option<ProgressBar>,
    last_said: Instant,
}

impl Console {
    pub fn new() -> Self {
        Self {
            progress: Mutex::new(Progress {
                bar: None,
                last_said: Instant::now(),
            }),
            on_github: env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true"),
        }
    }

    /// Prints lines of the result.
    pub fn say(&self, text: &str) {
        self.print(&self.defused(text), false);
    }

    /// Prints a command for GitHub Actions.
    pub fn command(&self, line: &str) {
        self.print(line, false);
    }

    pub fn error(&self, error: &dyn Display) {
        self.rest();
        let style = AnsiColor::Red.on_default().bold();
        self.print(
            &self.defused(&format!("{style}error{style:#}: {error}")),
            true,
        );
    }

    /// Tells the user something that is no part of the result.
    pub fn notice(&self, text: &str) {
        self.print(text, true);
    }

    /// Shows what is going on: at once on a terminal, and now and then in a log.
    pub fn busy(&self, doing: String) {
        let mut progress = self.progress.lock().expect("printing does not panic");
        if io::stderr().is_terminal() {
            progress.bar.get_or_insert_with(spinner).set_message(doing);
        } else if progress.last_said.elapsed() >= LOG_INTERVAL {
            drop(progress);
            self.print(&doing, true);
        }
    }

    /// Takes the progress line off the terminal.
    pub fn rest(&self) {
        let bar = self
            .progress
            .lock()
            .expect("printing does not panic")
            .bar
            .take();
        bar.inspect(ProgressBar::finish_and_clear);
    }

    fn print(&self, text: &str, to_stderr: bool) {
        let mut progress = self.progress.lock().expect("printing does not panic");
        progress.last_said = Instant::now();
        let text = text.trim_end_matches('\n');
        // A closed pipe, as after `| head`, must not change the verdict.
        let write = || match to_stderr {
            true => drop(writeln!(anstream::stderr(), "{text}")),
            false => drop(writeln!(anstream::stdout(), "{text}")),
        };
        match &progress.bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    /// `text`, fenced off if GitHub Actions would obey any of it.
    fn defused(&self, text: &str) -> String {
        let obeyed = |line: &str| line.trim_start().starts_with("::") || line.contains("##[");
        if !self.on_github || !text.lines().any(obeyed) {
            return text.to_owned();
        }
        let fence = format!("{:x}", fastrand::u128(..));
        format!("::stop-commands::{fence}\n{}\n::{fence}::", text.trim_end())
    }
}

fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}");
    let bar = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}

pub fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Passed | Verdict::Proved | Verdict::Sampled => AnsiColor::Green.on_default(),
        Verdict::Skipped => AnsiColor::Yellow.on_default(),
        Verdict::Inconclusive | Verdict::Failed => AnsiColor::Red.on_default().bold(),
    }
}
