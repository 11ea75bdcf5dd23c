//! `crdsmith schema` and `crdsmith explain`.
#![allow(clippy::unwrap_used, reason = "helpers fail a test by panicking")]

mod cluster;
mod explain;
mod rust_names;
mod schema;

use crdsmith_testkit::{Cli, Outcome};
use serde_json::{Value, json};

const WEBSITE_CRD: &str = include_str!("../../crd-sources/demo/websites.yaml");

/// With the Website CRD in `crds`.
fn cli() -> Cli {
    let cli = Cli::new(env!("CARGO_BIN_EXE_crdsmith"));
    cli.write("crds/websites.yaml", WEBSITE_CRD);
    cli
}

fn run(cli: &Cli, line: &str) -> Outcome {
    cli.run(line.split(' '))
}

/// A CRD with one version, `v1`, and this schema of `spec`.
fn crd(group: &str, kind: &str, spec: &Value) -> String {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    crd.to_string()
}
