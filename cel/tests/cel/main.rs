//! Tests of the crate through its public API.

#![allow(clippy::unwrap_used, clippy::panic)]

mod analysis;
mod checking;
mod dialects;
mod fixture;
mod limits;
mod server;
mod untyped;
