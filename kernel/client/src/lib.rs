//! The real form of [`episode_ors::Transport`], which laws, tests and benches
//! share. It knows the server only by its wire format.

mod client;
mod reply;

pub use client::Client;
pub use reply::Reply;
