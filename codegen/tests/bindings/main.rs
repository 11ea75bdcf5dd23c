//! What generated code does: the demo CRD's, and that of the bundled crates.
#![allow(
    clippy::panic,
    clippy::unwrap_used,
    reason = "helpers fail a test by panicking"
)]

mod built_in;
mod cluster;
mod demo;
mod snapshot;
#[path = "../../../sources/tests/sources/support.rs"]
mod support;
mod upstream;
