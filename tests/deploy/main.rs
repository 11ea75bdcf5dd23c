//! Direct deployment, as a library and as commands.
//!
//! No kubelet runs, and no controller for the test kinds: where one would write a status or an event, the test does.
#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "helpers fail a test by panicking"
)]

mod cluster;
mod offline;

use crdsmith_runtime::Graph;
use crdsmith_testkit::Cli;
use serde_json::{Value, json};

fn cli() -> Cli {
    Cli::new(env!("CARGO_BIN_EXE_crdsmith"))
}

fn object(api_version: &str, kind: &str, name: &str, rest: Value) -> Value {
    let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
    object
        .as_object_mut()
        .unwrap()
        .extend(rest.as_object().unwrap().clone());
    object
}

fn config_map(name: &str, value: &str) -> Value {
    object("v1", "ConfigMap", name, json!({"data": {"key": value}}))
}

fn annotated(mut object: Value, name: &str, value: &str) -> Value {
    object["metadata"]["annotations"][format!("crdsmith.dev/{name}")] = value.into();
    object
}

/// The objects as the text of a file.
fn manifests(objects: impl IntoIterator<Item = Value>) -> String {
    objects
        .into_iter()
        .map(|object| format!("---\n{object:#}\n"))
        .collect()
}

/// The instance `app`, read as the command reads it.
fn app(objects: impl IntoIterator<Item = Value>) -> Graph {
    let mut graph = Graph::new("app");
    graph.add_yaml(&manifests(objects)).unwrap();
    graph
}

#[track_caller]
fn assert_says(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    parts
        .iter()
        .for_each(|part| assert!(text.contains(part), "`{part}` is not in:\n{text}"));
}
