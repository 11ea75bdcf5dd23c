//! Small objects for tests that deploy.

use serde_json::{Value, json};

pub fn object(api_version: &str, kind: &str, name: &str, rest: Value) -> Value {
    let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
    object
        .as_object_mut()
        .unwrap()
        .extend(rest.as_object().unwrap().clone());
    object
}

pub fn config_map(name: &str, value: &str) -> Value {
    object("v1", "ConfigMap", name, json!({"data": {"key": value}}))
}

pub fn annotated(mut object: Value, name: &str, value: &str) -> Value {
    object["metadata"]["annotations"][format!("crdsmith.dev/{name}")] = value.into();
    object
}

/// The objects as the text of a file.
pub fn manifests(objects: impl IntoIterator<Item = Value>) -> String {
    objects
        .into_iter()
        .map(|object| format!("---\n{object:#}\n"))
        .collect()
}

/// The object with one more annotation or label.
pub fn marked(mut object: Value, map: &str, key: &str, value: &str) -> Value {
    object["metadata"][map][key] = value.into();
    object
}

pub fn widget(name: &str, spec: Value) -> Value {
    object(
        "deploy.example.com/v1",
        "Widget",
        name,
        json!({"spec": spec}),
    )
}

pub fn claim(name: &str, class: &str) -> Value {
    let spec = json!({"storageClassName": class, "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    object("v1", "PersistentVolumeClaim", name, json!({"spec": spec}))
}

pub fn unawaited(object: Value) -> Value {
    annotated(object, "wait", "false")
}

pub fn deployment(name: &str, container: Value) -> Value {
    let pod = json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}});
    object(
        "apps/v1",
        "Deployment",
        name,
        json!({"spec": {"selector": {"matchLabels": {"app": name}}, "template": pod}}),
    )
}

pub fn pod(name: &str, value: &str) -> Value {
    let container = json!({"name": "main", "image": "v1", "env": [{"name": "A", "value": value}]});
    unawaited(object(
        "v1",
        "Pod",
        name,
        json!({"spec": {"containers": [container]}}),
    ))
}

pub fn inside(namespace: &str, mut object: Value) -> Value {
    object["metadata"]["namespace"] = namespace.into();
    object
}

pub fn job(name: &str, image: &str) -> Value {
    let pod = json!({"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": image}]}});
    object("batch/v1", "Job", name, json!({"spec": {"template": pod}}))
}

/// The CRD of the kind `Goose`, whose plural nobody would guess, with these fields in its spec.
pub fn goose_crd(group: &str, fields: &[&str]) -> Value {
    let fields: Value = fields
        .iter()
        .map(|name| (*name, json!({"type": "integer"})))
        .collect();
    let schema =
        json!({"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}});
    let spec = json!({"group": group, "scope": "Namespaced", "names": {"kind": "Goose", "plural": "geese"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}]});
    object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        &format!("geese.{group}"),
        json!({"spec": spec}),
    )
}

pub fn goose(group: &str, spec: Value) -> Value {
    object(
        &format!("{group}/v1"),
        "Goose",
        "goose",
        json!({"spec": spec}),
    )
}

/// What the manual says that a namespaced graph needs, for these further resources.
pub fn namespaced_rights(resources: &[&str]) -> Value {
    json!([
        {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "list", "create", "patch", "delete"]},
        {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["get", "create", "patch", "delete"]},
        {"apiGroups": ["*"], "resources": resources, "verbs": ["get", "list", "watch", "create", "patch", "delete"]},
        {"apiGroups": [""], "resources": ["events"], "verbs": ["list", "watch"]},
        {"apiGroups": [""], "resources": ["persistentvolumeclaims"], "verbs": ["list"]},
        {"apiGroups": ["autoscaling"], "resources": ["horizontalpodautoscalers"], "verbs": ["list"]},
    ])
}

pub const PASSWORD: &str = "Tr0ub4dor&3";
pub const ENCODED: &str = "VHIwdWI0ZG9yJjM=";

#[track_caller]
pub fn assert_hidden(text: impl ToString) {
    let text = text.to_string();
    assert!(
        !["tr0ub4", &ENCODED[..8].to_lowercase()]
            .iter()
            .any(|it| text.to_lowercase().contains(it)),
        "{text}"
    );
}
