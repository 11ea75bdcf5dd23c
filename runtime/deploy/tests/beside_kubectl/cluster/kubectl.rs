//! Running the real kubectl on many manifests at once, since it is slow to start.

use std::collections::HashMap;
use std::fs;

use crdsmith_testkit::{ControlPlane, Outcome};
use serde_json::{Deserializer, Value};

/// For each manifest's name, why it was refused, or else the object after a `create` and null after
/// an `apply`.
pub(super) type Answers = HashMap<String, Result<Value, String>>;

pub(super) fn kubectl(command: &str, namespace: &str, manifests: &[&Value]) -> Answers {
    if manifests.is_empty() {
        return Answers::new();
    }
    let folder = tempfile::tempdir().unwrap();
    for manifest in manifests {
        fs::write(
            folder.path().join(format!("{}.json", name(manifest))),
            manifest.to_string(),
        )
        .unwrap();
    }
    let mut kubectl = ControlPlane::shared().kubectl();
    kubectl
        .args(command.split(' '))
        .args(["--namespace", namespace, "--filename"])
        .arg(folder.path());
    // After one refusal, `apply --output json` prints none of the objects.
    kubectl.args([
        "--output",
        if command.starts_with("create") {
            "json"
        } else {
            "name"
        },
    ]);
    let Outcome { stdout, stderr, .. } = kubectl.output().unwrap().into();
    let taken: HashMap<String, Value> = if command.starts_with("create") {
        let objects = Deserializer::from_str(&stdout)
            .into_iter::<Value>()
            .map(Result::unwrap);
        objects
            .map(|object| (name(&object).to_owned(), object))
            .collect()
    } else {
        stdout
            .lines()
            .map(|line| (line.rsplit('/').next().unwrap().to_owned(), Value::Null))
            .collect()
    };
    let answer = |name: &str| {
        taken
            .get(name)
            .cloned()
            .ok_or_else(|| complaint(&stderr, name))
    };
    manifests
        .iter()
        .map(|manifest| (name(manifest).to_owned(), answer(name(manifest))))
        .collect()
}

fn name(manifest: &Value) -> &str {
    manifest["metadata"]["name"].as_str().unwrap()
}

/// It fails if kubectl has not named the object, so that a kubectl that cannot run is not taken for
/// a refusal.
fn complaint(stderr: &str, name: &str) -> String {
    let names_it = |line: &&str| {
        line.split(|c: char| !c.is_alphanumeric() && c != '-')
            .any(|word| word == name)
    };
    let lines: Vec<&str> = stderr.lines().filter(names_it).collect();
    assert!(
        !lines.is_empty(),
        "kubectl says nothing of {name}:\n{stderr}"
    );
    lines.join("\n")
}
