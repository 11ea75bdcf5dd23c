//! What each change to a CRD can break.
#![allow(clippy::unwrap_used, reason = "helpers fail a test by panicking")]

use crdsmith_schema::{Change, Source, diff};
use serde_json::{Value, json};

/// The kind `Lamp`, with this schema for its spec.
fn lamp(spec: Value) -> Value {
    let schema = json!({"openAPIV3Schema": object(json!({"spec": spec}))});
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

fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

fn simple_lamp() -> Value {
    lamp(object(json!({"watts": {"type": "integer"}})))
}

/// Each change as `path change [breaks]`.
fn changes(old: &Value, new: &Value) -> Vec<String> {
    let kinds = |crd: &Value| {
        Source::new("crd", crd.to_string())
            .unwrap()
            .kinds()
            .unwrap()
    };
    diff(&kinds(old), &kinds(new)).iter().map(summary).collect()
}

fn summary(change: &Change) -> String {
    let breaks = [
        change.breaks_manifests.then_some("manifests"),
        change.breaks_code.then_some("code"),
        change.breaks_cluster.then_some("cluster"),
        change.breaks_struct_fields.then_some("struct-fields"),
    ];
    let breaks: Vec<_> = breaks.into_iter().flatten().collect();
    let text = format!("{} {} [{}]", change.path, change.change, breaks.join(","));
    text.trim().to_owned()
}

#[test]
fn each_change_to_a_field_says_what_it_can_break() {
    let text = || json!({"type": "string"});
    let with = |keyword: &str, value| json!({"type": "string", keyword: value});
    let int = |format| json!({"type": "integer", "format": format});
    let rule = |optional| {
        with(
            "x-kubernetes-validations",
            json!([{"rule": "oldSelf != self", "optionalOldSelf": optional}]),
        )
    };
    let open = |of, embedded| json!({"type": of, "x-kubernetes-preserve-unknown-fields": true, "x-kubernetes-embedded-resource": embedded});
    for (old, new, expected) in [
        (
            with("description", json!("a")),
            with("description", json!("b")),
            &[][..],
        ),
        (
            with("enum", json!(["a", "b"])),
            with("enum", json!(["b", "a"])),
            &[],
        ),
        (
            with("enum", json!(["a"])),
            with("enum", json!(["a", "b"])),
            &["enum-value-added []"],
        ),
        (
            with("enum", json!(["a", "b"])),
            with("enum", json!(["a"])),
            &["enum-value-removed [manifests,code]"],
        ),
        (
            text(),
            with("enum", json!(["a"])),
            &["type-changed [code]", "enum-added [manifests]"],
        ),
        (text(), int("int32"), &["type-changed [manifests,code]"]),
        (int("int32"), int("int64"), &["type-changed [code]"]),
        (
            text(),
            json!({"x-kubernetes-int-or-string": true}),
            &["type-changed [code]"],
        ),
        (
            with("maxLength", json!(9)),
            with("maxLength", json!(8)),
            &["bound-tightened [manifests]"],
        ),
        (with("minLength", json!(1)), text(), &["bound-loosened []"]),
        (text(), with("minLength", json!(0)), &[]),
        (
            text(),
            with("pattern", json!("^a")),
            &["pattern-changed [manifests]"],
        ),
        (
            with("pattern", json!("^a")),
            text(),
            &["pattern-changed []"],
        ),
        (text(), with("default", json!("a")), &["default-added []"]),
        (
            with("default", json!("a")),
            with("default", json!("b")),
            &["default-changed []"],
        ),
        (
            with("default", json!("a")),
            text(),
            &["default-removed [code]"],
        ),
        (
            text(),
            with("nullable", json!(true)),
            &["nullable-changed [code]"],
        ),
        (
            text(),
            with("x-kubernetes-validations", json!([{"rule": "self != ''"}])),
            &["rule-added [manifests]"],
        ),
        (
            with("x-kubernetes-validations", json!([{"rule": "self != ''"}])),
            text(),
            &["rule-removed []"],
        ),
        (
            rule(false),
            rule(true),
            &["rule-added [manifests]", "rule-removed []"],
        ),
        (
            open(json!(null), false),
            open(json!("object"), false),
            &["type-changed [manifests]"],
        ),
        (
            open(json!("object"), false),
            open(json!("object"), true),
            &["embedding-changed [manifests]"],
        ),
    ] {
        let [old, new] = [old, new].map(|field| {
            lamp(object(
                json!({"parts": {"type": "array", "items": object(json!({"x": field}))}}),
            ))
        });
        assert_eq!(
            changes(&old, &new),
            expected
                .iter()
                .map(|change| format!("spec.parts[].x {change}"))
                .collect::<Vec<_>>()
        );
    }
}

#[test]
fn fields_come_go_and_become_required() {
    let spec = |fields: &str, required: &[&str]| {
        let properties: Value = fields
            .chars()
            .map(|name| (name.to_string(), json!({"type": "string"})))
            .collect();
        lamp(json!({"type": "object", "properties": properties, "required": required}))
    };
    let expected = [
        "spec.a field-optional [struct-fields]",
        "spec.b field-required [manifests,code]",
        "spec.c field-removed [manifests,code]",
        "spec.d field-added []",
        "spec.e field-added [manifests,code]",
    ];
    assert_eq!(
        changes(&spec("abc", &["a"]), &spec("abde", &["b", "e"])),
        expected
    );
}

#[test]
fn kinds_and_versions_come_and_go() {
    let old = simple_lamp();
    let edited =
        |from, to| serde_json::from_str::<Value>(&old.to_string().replace(from, to)).unwrap();
    assert_eq!(
        changes(&old, &edited("\"v1\"", "\"v2\"")),
        [
            "version-removed [manifests,code]",
            "version-added []",
            "stored-version-removed [cluster]"
        ]
    );
    assert_eq!(
        changes(&old, &edited("Lamp", "Torch")),
        ["kind-removed [manifests,code]", "kind-added []"]
    );
    assert_eq!(
        changes(&old, &edited("Namespaced", "Cluster")),
        ["scope-changed [manifests,code,cluster]"]
    );
    assert_eq!(
        changes(
            &old,
            &edited("\"served\"", "\"deprecated\":true,\"served\"")
        ),
        ["version-deprecated []"]
    );
}

#[test]
fn a_bound_on_the_name_counts_though_metadata_was_undeclared() {
    let mut new = simple_lamp();
    new["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["metadata"] =
        object(json!({"name": {"type": "string", "maxLength": 9}}));
    assert_eq!(
        changes(&simple_lamp(), &new),
        ["metadata.name bound-tightened [manifests]"]
    );
}

#[test]
fn a_default_can_trip_the_rule_of_its_parent() {
    let spec = |default| {
        let fields =
            json!({"gas": {"type": "string"}, "wick": {"type": "string", "default": default}});
        lamp(
            json!({"type": "object", "properties": fields, "x-kubernetes-validations": [{"rule": "has(self.gas) != has(self.wick)"}]}),
        )
    };
    assert_eq!(
        changes(&spec(Value::Null), &spec(json!("cotton"))),
        ["spec.wick default-added [manifests]"]
    );
}
