//! `crdsmith status`, and what the command does with readiness. The evaluators are tested in
//! `check`.
#![allow(
    clippy::panic,
    clippy::unwrap_used,
    reason = "helpers fail a test by panicking"
)]

mod cluster;
mod command;
mod corpus;
mod support;
