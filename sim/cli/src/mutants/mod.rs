//! Laws against mutants: building them, running the matrix, and keeping its kills.

mod bench;
mod choice;
mod kills;
mod matrix;
mod table;

pub use bench::Bench;
pub use choice::Choice;
pub use kills::{annotate, store};
pub use matrix::Matrix;
pub use table::{print_matrix, print_placements};
