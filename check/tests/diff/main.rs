//! `diff` raises no false alarm that it can prove false, and calls no change safe that is not.
#![cfg(feature = "diff")]
#![allow(
    clippy::panic,
    clippy::unwrap_used,
    reason = "helpers fail a test by panicking"
)]

mod aimed;
mod corpus;
mod definitions;
mod mutations;
mod proofs;
mod support;
mod trial;
mod upstream;
