//! `crdsmith validate`, and its agreement with the API server.
#![allow(
    clippy::panic,
    clippy::unwrap_used,
    reason = "helpers fail a test by panicking"
)]

mod cluster;
mod command;
mod corpus;
mod differential;
mod kinds;
mod limits;
mod reports;
mod secrets;
mod upstream;

use std::path::Path;

use crdsmith_check::Validator;
use crdsmith_schema::{Kind, Source, files};
use crdsmith_testkit::{Cli, Outcome};
use serde_json::Value;

const WIDGET_CRD: &str = include_str!("widget-crd.yaml");

/// Built-in objects as a chart renders them, nulls and all.
const CHART: &str = include_str!("chart.yaml");

fn cli() -> Cli {
    let cli = Cli::new(env!("CARGO_BIN_EXE_crdsmith"));
    cli.write("crd.yaml", WIDGET_CRD);
    cli
}

/// Runs the command with the Widget CRD and these space-separated arguments.
fn validate(cli: &Cli, arguments: &str) -> Outcome {
    cli.run(
        ["validate", "--crds", "crd.yaml"]
            .into_iter()
            .chain(arguments.split(' ')),
    )
}

/// Six lines, of which `spec` is the fifth.
fn widget(name: &str, spec: &str) -> String {
    format!(
        "apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: {name}\nspec: {spec}\n---\n"
    )
}

/// One field of each JSON line.
fn column(outcome: &Outcome, field: &str) -> Vec<String> {
    outcome
        .json_lines()
        .iter()
        .map(|line| line[field].as_str().unwrap_or("-").to_owned())
        .collect()
}

fn kinds_in(path: &Path) -> Vec<Kind> {
    files(path)
        .into_iter()
        .flat_map(|file| Source::read(&file.unwrap()).unwrap().kinds().unwrap())
        .collect()
}

fn validator_of(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Validator {
    paths
        .into_iter()
        .flat_map(|path| kinds_in(path.as_ref()))
        .collect()
}

fn objects_in(text: &str) -> Vec<Value> {
    Source::new("objects.yaml", text)
        .unwrap()
        .documents()
        .map(|document| document.unwrap().value)
        .collect()
}
