//! `crdsmith add` by name and for manifests, and the hint of `validate` that leads to it.
#![allow(clippy::unwrap_used, reason = "helpers fail a test by panicking")]

mod by_name;
mod corpus;
mod for_manifests;
mod hint;
#[path = "../../sources/tests/sources/support.rs"]
mod samples;
mod support;
mod upgrades;
