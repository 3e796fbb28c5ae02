//! The engine behind racelaw.
