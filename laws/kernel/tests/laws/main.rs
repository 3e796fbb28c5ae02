//! The laws of the episode kernel.
//!
//! They reach the kernel as any user does: through its public interface, its
//! seams and an injected verifier. The mutants are in `laws/mutants/kernel/`.

mod claims;
mod episodes;
mod failures;
mod fixtures;
mod interface;
mod linear;
mod parallelism;
mod probe;
mod sessions;
mod structure;
mod watched;

racelaw::main!(K1..=K28, L1);
