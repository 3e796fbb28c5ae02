//! Failures that read as expected against observed.

use std::fmt::{Arguments, Debug};

/// Fails unless `observed == expected`, saying what was compared.
///
/// ```should_panic
/// let balance = 7;
/// racelaw::expect_eq!(balance, 12, "the balance of account {}", 1);
/// // the balance of account 1
/// //   expected  12
/// //   observed  7
/// ```
#[macro_export]
macro_rules! expect_eq {
    ($observed:expr, $expected:expr $(,)?) => {
        $crate::expect_eq!($observed, $expected, "{}", ::core::stringify!($observed))
    };
    ($observed:expr, $expected:expr, $($what:tt)+) => {
        match (&$observed, &$expected) {
            (observed, expected) if *observed == *expected => {}
            (observed, expected) => {
                $crate::__suite::mismatch(::core::format_args!($($what)+), &expected, &observed)
            }
        }
    };
}

/// Panics with `what`, and the two values under it.
#[cold]
#[track_caller]
pub fn mismatch(what: Arguments<'_>, expected: &dyn Debug, observed: &dyn Debug) -> ! {
    panic!("{what}\n  expected  {expected:?}\n  observed  {observed:?}")
}
