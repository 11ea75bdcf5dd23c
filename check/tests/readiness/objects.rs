//! Objects and CRDs to judge. The tests of the command share this file.

use crdsmith_schema::{Kind, Source, files};
use rayon::prelude::*;
use serde_json::{Value, json};

/// An object at generation 2.
pub(crate) fn object(api_version: &str, kind: &str, spec: Value, status: Value) -> Value {
    let metadata = json!({"name": "one", "namespace": "shop", "generation": 2});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec, "status": status})
}

pub(crate) fn widget(status: Value) -> Value {
    object("example.com/v1", "Widget", json!({}), status)
}

/// Conditions from text such as `Ready=False/Reason@1 Synced=True`, where `@` gives the observed
/// generation.
pub(crate) fn conditions(text: &str) -> Value {
    let condition = |text: &str| {
        let (rest, generation) = text
            .split_once('@')
            .map_or((text, None), |(rest, number)| (rest, Some(number)));
        let (rest, reason) = rest.split_once('/').unwrap_or((rest, ""));
        let (name, status) = rest.split_once('=').unwrap();
        let mut condition = json!({"type": name, "status": status, "reason": reason});
        if let Some(generation) = generation {
            condition["observedGeneration"] = generation.parse::<i64>().unwrap().into();
        }
        condition
    };
    text.split_whitespace().map(condition).collect()
}

pub(crate) fn conditions_schema() -> Value {
    let text = json!({"type": "string"});
    let fields = json!({"type": text, "status": text, "reason": text, "observedGeneration": {"type": "integer"}});
    json!({"type": "array", "items": {"type": "object", "properties": fields}})
}

/// The CRD of a Widget with these fields under `status`, and these columns as heading and path.
pub(crate) fn widget_crd(status_fields: Value, columns: &[(&str, &str)]) -> Value {
    let columns: Vec<_> = columns
        .iter()
        .map(|(name, path)| json!({"name": name, "type": "string", "jsonPath": path}))
        .collect();
    let spec = json!({"type": "object", "properties": {"replicas": {"type": "integer"}, "paused": {"type": "boolean"}}});
    let schema = json!({"type": "object", "properties": {"spec": spec, "status": {"type": "object", "properties": status_fields}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{
                "name": "v1", "served": true, "storage": true,
                "additionalPrinterColumns": columns,
                "schema": {"openAPIV3Schema": schema},
            }],
        },
    })
}

pub(crate) fn json_lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

pub(crate) fn contract_cases() -> Vec<Value> {
    json_lines(include_str!("contracts.jsonl"))
}

/// Argo CD's cases are another project's, so they stay in the corpus.
pub(crate) fn argo_cases() -> Vec<Value> {
    let path = crdsmith_testkit::corpus().join("readiness/argo-cd.jsonl");
    json_lines(&std::fs::read_to_string(path).unwrap())
}

pub(crate) fn kinds_in(folder: &std::path::Path) -> Vec<Kind> {
    files(folder)
        .into_par_iter()
        .flat_map(|path| Source::read(&path.unwrap()).unwrap().kinds().unwrap())
        .collect()
}
