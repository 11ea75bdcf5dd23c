//! Validation through the library's public interface. The expected verdicts are those of
//! kube-apiserver 1.34.
#![cfg(feature = "cel")]
#![allow(
    clippy::panic,
    clippy::unwrap_used,
    reason = "helpers fail a test by panicking"
)]

mod cluster;
mod crd_differential;
mod crds;
mod creates;
mod differential;
mod expressions;
mod gaps;
mod keywords;
mod kinds;
mod limits;
mod recorded;
mod releases;
mod secrecy;
mod shortcut;
mod templates;
mod updates;
mod upstream;

use std::path::Path;

use crdsmith_check::{Finding, Report, SchemaValidator, Validator};
use crdsmith_schema::{Kind, KubernetesVersion, Schema, Source, files};
use serde_json::{Value, json};

const WIDGET_CRD: &str = include_str!("widget-crd.yaml");

/// Built-in objects as a chart renders them, nulls and all.
const CHART: &str = include_str!("chart.yaml");

fn kinds_in(path: &Path) -> Vec<Kind> {
    files(path)
        .into_iter()
        .flat_map(|file| Source::read(&file.unwrap()).unwrap().kinds().unwrap())
        .collect()
}

fn objects_in(text: &str) -> Vec<Value> {
    Source::new("objects.yaml", text)
        .unwrap()
        .documents()
        .map(|document| document.unwrap().value)
        .collect()
}

/// A CRD whose one version has the keys of `version` too.
fn crd(root: Value, mut version: Value) -> Value {
    (version["name"], version["served"]) = ("v1".into(), true.into());
    version["schema"] = json!({"openAPIV3Schema": root});
    json!({"apiVersion": "apiextensions.k8s.io/v1", "spec": {
        "group": "example.com", "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [version],
    }})
}

fn validator_of(crd: &Value) -> Validator {
    Validator::from_iter([Kind::from_crd(crd).unwrap()])
}

fn kind(spec: Value) -> Kind {
    Kind::from_crd(&crd(mapping(json!({"spec": spec})), json!({}))).unwrap()
}

fn validator(spec: Value) -> Validator {
    Validator::from_iter([kind(spec)])
}

fn bare(schema: &Value) -> SchemaValidator {
    SchemaValidator::new(&Schema::from_json(schema).unwrap())
        .for_kubernetes(KubernetesVersion::V1_34)
}

fn mapping(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

fn with_rules(mut schema: Value, rules: &[&str]) -> Value {
    schema["x-kubernetes-validations"] = rules.iter().map(|rule| json!({"rule": rule})).collect();
    schema
}

/// A list of mappings that have a `name`, which is their key, and a `size`.
fn map_list(size: Value) -> Value {
    let items = mapping(json!({"name": {"type": "string"}, "size": size}));
    json!({"type": "array", "items": items, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]})
}

fn widget(spec: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a"}, "spec": spec})
}

/// Each as its path and cause.
fn brief(findings: &[Finding]) -> Vec<String> {
    findings
        .iter()
        .map(|finding| {
            format!("{} {}", finding.path(), finding.cause())
                .trim()
                .to_owned()
        })
        .collect()
}

#[track_caller]
fn assert_errors(report: &Report, expected: &[&str]) {
    assert_eq!(brief(report.errors()), expected, "\n{report}");
}
