//! Direct deployment.
//!
//! No kubelet runs, and no controller for the test kinds: where one would write a status or an
//! event, the test does.
#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "helpers fail a test by panicking"
)]

mod cluster;
mod offline;

use crdsmith_runtime::Graph;
use crdsmith_testkit::world::{annotated, assert_says, config_map, manifests, object};
use serde_json::Value;

/// The instance `app`, read as the command reads it.
fn app(objects: impl IntoIterator<Item = Value>) -> Graph {
    let mut graph = Graph::new("app");
    graph.add_yaml(&manifests(objects)).unwrap();
    graph
}
