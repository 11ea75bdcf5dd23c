//! CRDs from a few lines of YAML.

use std::path::Path;

use crdsmith_schema::{Change, Kind, Source, files};
use serde_json::{Value, json};

pub(crate) fn yaml(text: &str) -> Value {
    let source = Source::new("test", format!("value: {text}")).unwrap();
    source.documents().next().unwrap().unwrap().value["value"].take()
}

/// The kind `Lamp`, with this schema for its spec.
pub(crate) fn lamp(spec: Value) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "lamps.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Lamp", "plural": "lamps"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

pub(crate) fn changes(old: &Value, new: &Value) -> Vec<Change> {
    let [old, new] = [old, new].map(|crd| [Kind::from_crd(crd).unwrap()]);
    crdsmith_check::diff(&old, &new)
}

pub(crate) fn read(path: &Path) -> Vec<Kind> {
    let sources = files(path)
        .into_iter()
        .map(|file| Source::read(&file.unwrap()));
    sources
        .flat_map(|it| it.unwrap().kinds().unwrap())
        .collect()
}
