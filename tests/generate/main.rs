//! Generating: the command, the build script, sources and their lock, and the code that comes out.
#![allow(
    clippy::panic,
    clippy::unwrap_used,
    reason = "helpers fail a test by panicking"
)]

mod build_script;
mod cluster;
mod command;
mod corpus;
mod diff;
mod downloads;
mod generated;
mod overrides;
mod sources;
mod stability;
mod support;
mod traps;
mod upstream;

crdsmith_runtime::include_crds!();
