//! The client and the `plane` command, against real servers on loopback.

mod adapters;
mod call;
mod interop;
mod process;
mod relay;
mod serve;
