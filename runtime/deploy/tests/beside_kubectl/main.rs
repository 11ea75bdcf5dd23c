//! The deployer beside `kubectl apply`: the same edits to the same manifests must end in the same
//! live objects.
//!
//! `CRDSMITH_TEST_SEEDS` chooses the sequences, as a count such as `600` or a range such as
//! `41..42`. With `--nocapture` the test prints how often it met each class of difference.
#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "helpers fail a test by panicking"
)]

mod charts;
mod classes;
mod cluster;
mod difference;
mod sequence;
