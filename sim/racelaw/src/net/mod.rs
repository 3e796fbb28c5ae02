//! A simulated network, for a transport trait to be built on.
//!
//! A [`Peer`] accepts requests of one type and answers with another. A [`Link`] carries them from
//! a named sender. Each [`Fault`] that a link allows is a choice of the search, within the
//! schedule's fault budget.
//!
//! ```
//! use racelaw::net::{Fault, Peer};
//! use racelaw::{Explorer, Verdict, thread};
//!
//! // A client that resends whatever was lost can pay twice.
//! let outcome = Explorer::new().faults(1).run(|| {
//!     let bank = Peer::<u32, ()>::new("bank");
//!     let link = bank.link_from("shop").faults(&[Fault::LoseRequest, Fault::LoseReply]);
//!     let teller = thread::spawn({
//!         let bank = bank.clone();
//!         move || {
//!             let mut paid = 0;
//!             while let Some((amount, responder)) = bank.accept_blocking() {
//!                 paid += amount;
//!                 responder.reply(());
//!             }
//!             paid
//!         }
//!     });
//!     while link.request_blocking(5).is_err() {}
//!     bank.close();
//!     assert_eq!(teller.join().unwrap(), 5);
//! });
//! assert_eq!(outcome.verdict(), Verdict::Failed);
//! ```

mod cell;
mod exchange;
mod fault;
mod link;
mod peer;

pub use exchange::{Lost, Responder};
pub use fault::Fault;
pub use link::Link;
pub use peer::Peer;
