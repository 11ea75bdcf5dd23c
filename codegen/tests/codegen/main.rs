//! The generator, through its public API.
#![allow(
    clippy::panic,
    clippy::unwrap_used,
    reason = "helpers fail a test by panicking"
)]

mod appenders;
mod build_script;
mod built_in;
mod core_types;
mod descriptions;
mod docs;
mod names;
mod output;
mod overrides;
mod round_trip;
#[path = "../../../sources/tests/sources/support.rs"]
mod sources;
mod stability;
mod support;
mod traps;
mod upstream;
