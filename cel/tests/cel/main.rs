//! Tests of the crate through its public API.

#![allow(clippy::unwrap_used, clippy::panic)]

mod analysis;
mod checking;
mod dependencies;
mod dialects;
mod fixture;
mod limits;
mod memo;
mod server;
mod syntax;
mod untyped;
