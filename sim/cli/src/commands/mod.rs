//! The commands. Each returns whether the gate passed.

mod init;
mod list;
mod mutants;
mod replay;
mod run;
mod session;
mod soak;
mod stored;

pub use init::init;
pub use list::list;
pub use mutants::mutants;
pub use replay::replay;
pub use run::run;
pub use stored::{merge, report};
