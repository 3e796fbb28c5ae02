//! std's printing macros. In a simulation, what the failing schedule prints appears in its
//! trace and all else is dropped.
//!
//! Invariant: the text is formatted in every schedule, since formatting may take steps.

use std::fmt::Arguments;

#[doc(inline)]
pub use crate::{
    __dbg as dbg, __eprint as eprint, __eprintln as eprintln, __print as print,
    __println as println,
};

#[doc(hidden)]
pub fn emit(to_stderr: bool, text: Arguments<'_>, end: &str) {
    if crate::is_simulated() {
        let text = text.to_string();
        for line in text.lines() {
            crate::note(|| format!("prints: {line}"));
        }
    } else if to_stderr {
        std::eprint!("{text}{end}");
    } else {
        std::print!("{text}{end}");
    }
}

/// As [`std::print!`].
#[doc(hidden)]
#[macro_export]
macro_rules! __print {
    ($($text:tt)*) => { $crate::output::emit(false, ::std::format_args!($($text)*), "") };
}

/// As [`std::eprint!`].
#[doc(hidden)]
#[macro_export]
macro_rules! __eprint {
    ($($text:tt)*) => { $crate::output::emit(true, ::std::format_args!($($text)*), "") };
}

/// As [`std::println!`].
#[doc(hidden)]
#[macro_export]
macro_rules! __println {
    () => { $crate::__print!("\n") };
    ($($text:tt)*) => { $crate::output::emit(false, ::std::format_args!($($text)*), "\n") };
}

/// As [`std::eprintln!`].
#[doc(hidden)]
#[macro_export]
macro_rules! __eprintln {
    () => { $crate::__eprint!("\n") };
    ($($text:tt)*) => { $crate::output::emit(true, ::std::format_args!($($text)*), "\n") };
}

/// As [`std::dbg!`].
#[doc(hidden)]
#[macro_export]
macro_rules! __dbg {
    () => { $crate::__eprintln!("[{}]", ::std::panic::Location::caller()) };
    ($value:expr $(,)?) => {
        match $value {
            value => {
                let (place, text) = (::std::panic::Location::caller(), ::std::stringify!($value));
                $crate::__eprintln!("[{}] {} = {:#?}", place, text, &value);
                value
            }
        }
    };
    ($($value:expr),+ $(,)?) => { ($($crate::__dbg!($value)),+,) };
}
