//! The commands that deploy. The deployer's own tests are in its crate.
#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "helpers fail a test by panicking"
)]

mod cluster;
mod offline;

use crdsmith_testkit::Cli;
use crdsmith_testkit::world::{annotated, assert_says, config_map, manifests, object};

fn cli() -> Cli {
    Cli::new(env!("CARGO_BIN_EXE_crdsmith"))
}
