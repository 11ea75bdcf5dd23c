//! Small CRDs, and a mirror to publish them in.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crdsmith_testkit::{Cli, Consumer, Outcome, checkout};
use serde_json::{Value, json};

pub(crate) const CRDSMITH: &str = env!("CARGO_BIN_EXE_crdsmith");

/// The command, with a mirror of its own in its working folder.
pub(crate) fn cli() -> Cli {
    let cli = Cli::new(CRDSMITH);
    let mirror = cli.folder().join("mirror");
    cli.mirror(mirror)
}

pub(crate) fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(' ')
}

pub(crate) fn fixture(name: &str) -> PathBuf {
    checkout().join("tests/generate/fixtures").join(name)
}

/// The kind `Lamp` in `example.com/v1`, with this schema for its spec.
pub(crate) fn lamp(spec: Value) -> Value {
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "lamps.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Lamp", "plural": "lamps"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": object(json!({"spec": spec}))}}],
        },
    })
}

pub(crate) fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

pub(crate) fn simple_lamp() -> Value {
    lamp(object(json!({"watts": {"type": "integer"}})))
}

/// Puts a CRD in the mirror, and gives its URL.
pub(crate) fn publish(cli: &Cli, version: &str, crd: &Value) -> String {
    cli.write(
        format!("mirror/example.com/{version}/lamps.yaml"),
        format!("{crd:#}\n"),
    );
    format!("https://example.com/{version}/lamps.yaml")
}

/// Generates the project as the consumer's `mod crds`.
pub(crate) fn generate_into(cli: &Cli, consumer: &Consumer) -> Outcome {
    cli.run([
        Path::new("generate"),
        "crd-sources".as_ref(),
        "--out".as_ref(),
        &consumer.path().join("src/crds"),
    ])
    .exits(0)
}

pub(crate) fn read(cli: &Cli, path: &str) -> String {
    fs::read_to_string(cli.folder().join(path)).unwrap()
}

/// Every file below a folder, hidden ones too.
pub(crate) fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = walkdir::WalkDir::new(folder)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file());
    files
        .map(|entry| {
            (
                entry.path().strip_prefix(folder).unwrap().to_owned(),
                fs::read(entry.path()).unwrap(),
            )
        })
        .collect()
}

#[track_caller]
pub(crate) fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}
