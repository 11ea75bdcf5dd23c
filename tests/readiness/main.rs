//! Readiness: the evaluators, their stored and CEL forms, and `crdsmith status -f`.
#![allow(
    clippy::panic,
    clippy::unwrap_used,
    reason = "helpers fail a test by panicking"
)]

mod as_cel;
mod cluster;
mod command;
mod configuration;
mod contracts;
mod conventions;
mod corpus;
mod inference;
mod properties;
mod rules;
mod stored;
mod support;
