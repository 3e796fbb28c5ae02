//! The kernel's tests, but for its laws.

mod agent;
mod bundles;
mod confinement;
mod diffs;
mod git_diffs;
mod golden;
mod json;
mod packages;
mod packing;
mod publishing;
mod scoring;
mod suites;
mod world;
