//! `crdsmith validate`. The verdicts themselves are tested in `check`.
#![allow(clippy::unwrap_used, reason = "helpers fail a test by panicking")]

mod command;
mod corpus;
mod limits;
mod recorded;
mod releases;
mod reports;
mod schemas;
mod secrets;
mod upstream;

use crdsmith_testkit::{Cli, Outcome};

const WIDGET_CRD: &str = include_str!("../../check/tests/validate/widget-crd.yaml");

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
